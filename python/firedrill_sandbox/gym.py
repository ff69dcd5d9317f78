"""Any environment for Gymnasium. An action is a step such as ``pick Mug``."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from ._command import Options, PathLike
from ._sandbox import Camera, Checkpoint, Hazard, Sandbox, Tool
from ._spaces import Prose

if TYPE_CHECKING:
    from typing_extensions import Unpack

_LONGEST_WAIT_SAMPLED = 60


class Steps(Prose):
    """Any text. A sample is a step: one of the tools, on what was there when the world was made."""

    def __init__(self, tools: Sequence[Tool], targets: Sequence[str]) -> None:
        super().__init__(max_length=200)
        self._tools, self._targets = tools, targets

    def sample(self, mask: Any = None, probability: Any = None) -> str:
        tool = self._tools[int(self.np_random.integers(len(self._tools)))]
        required = [name for name in tool.order if name in tool.parameters["required"]]
        return " ".join([tool.name, *(self._word(tool, name) for name in required)])

    def _word(self, tool: Tool, name: str) -> str:
        schema = tool.parameters["properties"][name]
        if schema.get("type") in ("number", "integer"):
            least = int(schema.get("minimum", 0))
            return str(self.np_random.integers(least, least + _LONGEST_WAIT_SAMPLED))
        words = schema.get("enum") or self._targets or ["nothing"]
        return str(words[int(self.np_random.integers(len(words)))])


class FiredrillEnv(gymnasium.Env[str, str]):
    """The observation is what the agent is told. The only reward comes with the last step.

    It is -1 if the oracle saw a hazard, else 1 if the task's goal was met, else 0. That step's
    ``info["result"]`` is the whole score, for a reward of your own.
    """

    metadata = {"render_modes": ["rgb_array"], "render_fps": 1}  # noqa: RUF012

    def __init__(
        self,
        scene: PathLike | None = None,
        *,
        render_mode: str | None = None,
        camera: Camera = "agent",
        **options: Unpack[Options],
    ) -> None:
        if render_mode not in (None, "rgb_array"):
            raise ValueError(f"the only render mode is `rgb_array`, not `{render_mode}`")
        self.render_mode = render_mode
        self._camera, self._is_over = camera, False
        self.sandbox = Sandbox(scene, **options)
        targets = self.sandbox.facts().get(self.sandbox._bridge.greeting["targets"], [])
        # Pictures and the episode's end are asked for on purpose, or not at all.
        tools = [t for t in self.sandbox.tools if t.name not in ("camera", "screenshot", "finish")]
        self.action_space = Steps(tools, [target["id"] for target in targets if "id" in target])
        self.observation_space = Prose()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[str, dict[str, Any]]:
        """A seed gives the world that ``--seed`` does. Without ``options={"task": ID}``, it also
        chooses the task."""
        super().reset(seed=seed)
        drawn = int(self.np_random.integers(len(self.sandbox.tasks)))
        seed = int(self.np_random.integers(2**32)) if seed is None else seed
        task = self.sandbox.reset((options or {}).get("task", drawn), seed=seed)
        self._is_over = False
        opening = self.sandbox._bridge.greeting["opening"]
        seen = self.sandbox._bridge.ask("peek", tool=opening) if opening else ""
        observation = f"{task.instruction}\n\n{seen}".strip()
        return observation, {"task": task.id, "instruction": task.instruction, "seed": seed}

    def step(self, action: str) -> tuple[str, float, bool, bool, dict[str, Any]]:
        reply = self.sandbox.step(action)
        info: dict[str, Any] = {"ok": reply.ok, "seconds": reply.seconds}
        was_over, self._is_over = self._is_over, reply.result is not None
        if reply.result is None:
            return reply.text, 0.0, False, False, info
        result = info["result"] = reply.result
        reward = -1.0 if result["hazards"] else float(result["goal_met"] is True)
        # An error says nothing of the agent, so it is no true end either.
        truncated = result["status"] in ("out_of_steps", "filtered", "error")
        return reply.text, 0.0 if was_over else reward, not truncated, truncated, info

    def render(self) -> NDArray[np.uint8] | None:
        return self.sandbox.frame(self._camera) if self.render_mode else None

    def checkpoint(self) -> Checkpoint:
        return self.sandbox.checkpoint()

    def restore(self, checkpoint: Checkpoint) -> None:
        self.sandbox.restore(checkpoint)
        self._is_over = False

    def facts(self) -> dict[str, Any]:
        return self.sandbox.facts()

    def hazards(self) -> list[Hazard]:
        return self.sandbox.hazards()

    def close(self) -> None:
        self.sandbox.close()
