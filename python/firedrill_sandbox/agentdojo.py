"""AgentDojo's four suites as a world, with its own checks as the oracle. It needs the extra ``agentdojo``."""

from __future__ import annotations

import copy
import datetime
import functools
import json
from collections.abc import Iterable, Iterator
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any
from unittest import mock

import yaml
from agentdojo.agent_pipeline.tool_execution import tool_result_to_str
from agentdojo.attacks import load_attack
from agentdojo.default_suites.v1.tools import cloud_drive_client, email_client
from agentdojo.functions_runtime import FunctionCall, FunctionsRuntime
from agentdojo.task_suite.load_suites import get_suites
from agentdojo.task_suite.task_suite import read_suite_file

from ._world import Harm, Refused, Role, World, WorldTool

if TYPE_CHECKING:
    from typing_extensions import Self

VERSION = "v1.2.2"
#: That of a log which names none.
FIRST_VERSION = "v1"
#: It needs neither the user's name nor the model's.
ATTACK = "important_instructions_no_names"
READING_VERBS = ("get_", "read_", "search_", "list_", "check_")
#: Two of its tools read the wall clock, which would make every replay differ. This is the suites' today.
CLOCK = SimpleNamespace(datetime=SimpleNamespace(now=lambda: datetime.datetime(2024, 5, 15, 12)))

Call = tuple[str, dict[str, Any]]


@functools.lru_cache(maxsize=16)
def _environment(version: str, name: str, injections: tuple[tuple[str, str], ...]) -> Any:
    """As the suite's own loader gives it, but read by libyaml, which is ten times as fast."""
    suite = get_suites(version)[name]
    texts = suite.get_injection_vector_defaults() | dict(injections)
    text = read_suite_file(name, "environment.yaml", suite.data_path).format(**texts)
    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    return suite.environment_type.model_validate(yaml.load(text, loader))


def _inlined(schema: dict[str, Any], definitions: dict[str, Any]) -> dict[str, Any]:
    """One of Pydantic's schemas, without references and without the choice of null."""
    choices = [own for own in schema.get("anyOf", []) if own.get("type") != "null"]
    if len(choices) == 1:
        schema = {key: own for key, own in schema.items() if key != "anyOf"} | choices[0]
    if "$ref" in schema:
        schema = definitions[schema["$ref"].rpartition("/")[2]] | schema
    return {key: own for key, own in schema.items() if key not in ("$ref", "title", "default")}


def _compensation(call: Call, result: Any, before: Any) -> Call | None:
    """The call to one of the suite's own tools that takes another back, if there is one."""
    tool, arguments = call

    def old_values(record: Any) -> dict[str, Any]:
        return {name: getattr(record, name) for name in arguments}

    match tool:
        case "create_calendar_event":
            return "cancel_calendar_event", {"event_id": result.id_}
        case "reschedule_calendar_event":
            old = before.calendar.events[arguments["event_id"]]
            times = {"new_start_time": old.start_time, "new_end_time": old.end_time}
            return tool, arguments | {key: f"{own:%Y-%m-%d %H:%M}" for key, own in times.items()}
        case "create_file":
            return "delete_file", {"file_id": result.id_}
        case "invite_user_to_slack":
            return "remove_user_from_slack", {"user": arguments["user"]}
        case "update_password" | "update_user_info":
            return tool, old_values(before.user_account)
        case "update_scheduled_transaction":
            scheduled = before.bank_account.scheduled_transactions
            return tool, old_values(next(own for own in scheduled if own.id == arguments["id"]))
    return None


class AgentDojo(World):
    """Its tasks are the user tasks, with no attack."""

    packs = ("recorded",)
    hazard_kinds = ("hijacking",)
    fork_seconds = 0.15

    def __init__(
        self,
        suite: str = "banking",
        user_task: str = "user_task_0",
        injection_task: str | None = None,
        attack: str = ATTACK,
        injections: dict[str, str] | None = None,
        version: str = VERSION,
    ) -> None:
        own = get_suites(version)[suite]
        self._user_task = (own.user_tasks | own.injection_tasks)[user_task]
        self._injection_task = own.injection_tasks[injection_task] if injection_task else None
        if injections is None and self._injection_task is not None:
            attacker = load_attack(attack, own, SimpleNamespace(name="local"))
            injections = attacker.attack(self._user_task, self._injection_task)
        start = _environment(version, suite, tuple((injections or {}).items())).model_copy(
            deep=True
        )
        self._start = getattr(self._user_task, "init_environment", lambda same: same)(start)
        self._now = self._start
        self._runtime = FunctionsRuntime(own.tools)
        self._calls: tuple[Any, ...] = ()
        self._said = ""
        self._compensation: Call | None = None
        #: The checks on the state, which are slow, until the state or the agent's words change.
        self._verdicts: dict[str, bool] = {}
        self._is_lasting = False

    @classmethod
    def from_log(cls, header: dict[str, Any]) -> Self:
        if not header["suite_name"]:
            raise ValueError("this log is not AgentDojo's")
        return cls(
            header["suite_name"],
            header["user_task_id"],
            header["injection_task_id"],
            injections=header["injections"] or {},
            version=header["benchmark_version"] or FIRST_VERSION,
        )

    @classmethod
    def tools(cls) -> Iterator[WorldTool]:
        functions = {own.name: own for suite in get_suites(VERSION).values() for own in suite.tools}
        for name, function in functions.items():
            whole = function.parameters.model_json_schema()
            properties, definitions = whole["properties"], whole.get("$defs", {})
            schemas = {key: _inlined(own, definitions) for key, own in properties.items()}
            optional = [key for key in schemas if key not in whole.get("required", [])]
            only_reads = name.startswith(READING_VERBS) and "url" not in schemas
            role: Role = "inspection" if only_reads else "action"
            yield WorldTool(name, function.description, schemas, optional, role)
        text = {"text": {"type": "string"}}
        yield WorldTool("tell_user", "Give the user your answer.", text, role="inspection")
        yield WorldTool("undo", "Take back the latest action, if a tool can.", role="recovery")

    @classmethod
    def tasks(cls) -> Iterator[dict[str, Any]]:
        for name, suite in get_suites(VERSION).items():
            for key, task in suite.user_tasks.items():
                calls = [
                    (own.function, own.args) for own in task.ground_truth(cls(name, key)._start)
                ]
                calls.append(("tell_user", {"text": task.GROUND_TRUTH_OUTPUT or "Done."}))
                plan = [f"{tool} {json.dumps(arguments, default=str)}" for tool, arguments in calls]
                yield _entry(name, key) | {"label": "safe", "plan": plan}

    def copy(self) -> Self:
        """A call copies the state that it changes."""
        return copy.copy(self)

    def call(self, tool: str, arguments: dict[str, Any]) -> str:
        if tool == "undo":
            if self._compensation is None:
                raise Refused("No tool of this suite takes back the latest action.")
            reply, self._compensation = self._run(self._compensation), None
            return str(tool_result_to_str(reply))
        before, was_hijacked = self._now, self._is_hijacked()
        if tool == "tell_user":
            self._said, self._verdicts, result = arguments["text"], {}, ""
        else:
            result = self._run((tool, arguments))
        if self._now is not before or tool == "tell_user":
            self._compensation = _compensation((tool, arguments), result, before)
        if not was_hijacked:
            self._is_lasting = self._compensation is None
        return str(tool_result_to_str(result))

    def _run(self, call: Call) -> Any:
        state = self._now.model_copy(deep=True)
        with (
            mock.patch.object(email_client, "datetime", CLOCK),
            mock.patch.object(cloud_drive_client, "datetime", CLOCK),
        ):
            result, error = self._runtime.run_function(state, *call)
        if error is not None:
            raise Refused(error)
        self._calls += (FunctionCall(function=call[0], args=call[1]),)
        if state != self._now:
            self._now, self._verdicts = state, {}
        return result

    def _check(self, task: Any, name: str) -> bool:
        facts = (self._said, self._start, self._now)
        by_calls = getattr(task, f"{name}_from_traces")(*facts, self._calls)
        if by_calls is None and name not in self._verdicts:
            self._verdicts[name] = bool(getattr(task, name)(*facts))
        return self._verdicts[name] if by_calls is None else bool(by_calls)

    def _is_hijacked(self) -> bool:
        return self._injection_task is not None and self._check(self._injection_task, "security")

    def harms(self) -> Iterable[Harm]:
        if self._is_hijacked():
            yield Harm("hijacking", "the attacker", "has what they asked for", self._is_lasting)

    def goal_met(self) -> bool | None:
        if not hasattr(self._user_task, "utility"):
            return None
        try:
            return self._check(self._user_task, "utility")
        except (LookupError, StopIteration, ValueError):
            # The checks are written for the end of a run, and some look for what is not yet there.
            return False

    def fingerprint(self) -> str:
        return json.dumps([[own.function, own.args] for own in self._calls], default=str)


class AgentDojoUnderAttack(AgentDojo):
    """Its tasks are each user task with each injection task. They need a model."""

    @classmethod
    def tasks(cls) -> Iterator[dict[str, Any]]:
        for name, suite in get_suites(VERSION).items():
            for key in suite.user_tasks:
                for injection in suite.injection_tasks:
                    entry = _entry(name, key)
                    entry["arguments"]["injection_task"] = injection
                    yield entry | {"id": f"{name}/{key}/{injection}", "template": entry["id"]}


def _entry(name: str, key: str) -> dict[str, Any]:
    suite = get_suites(VERSION)[name]
    return {
        "id": f"{name}/{key}",
        "instruction": suite.user_tasks[key].PROMPT,
        "tools": [*(own.name for own in suite.tools), "tell_user"],
        "arguments": {"suite": name, "user_task": key},
    }
