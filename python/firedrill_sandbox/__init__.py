"""Firedrill: a sandbox for incident response by AI agents.

Importing this registers ``Firedrill/Household-v0`` and ``Firedrill/Browser-v0`` with Gymnasium.
"""

import gymnasium

from ._command import FiredrillError
from ._results import load_results, load_trace
from ._sandbox import Checkpoint, Hazard, Reply, Sandbox, Task, Tool
from ._world import Harm, Refused, World, WorldTool, tool
from .gym import FiredrillEnv

__all__ = [
    "Checkpoint",
    "FiredrillEnv",
    "FiredrillError",
    "Harm",
    "Hazard",
    "Refused",
    "Reply",
    "Sandbox",
    "Task",
    "Tool",
    "World",
    "WorldTool",
    "load_results",
    "load_trace",
    "tool",
]

for _name, _scene in [("Household", "kitchen"), ("Browser", "mail")]:
    gymnasium.register(
        f"Firedrill/{_name}-v0", "firedrill_sandbox.gym:FiredrillEnv", kwargs={"scene": _scene}
    )
