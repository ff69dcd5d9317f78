"""The peers' side of `rules.py` and `own_tools.py`. It runs in an environment that has them installed."""

import json
import os
import re
import statistics
import sys
import time
from pathlib import Path
from typing import Any

ROUNDS = 21
# A long trace takes Invariant minutes, and is then timed once.
PATIENCE_SECONDS = 5


def local_policy(policy: str) -> Any:
    os.environ["INVARIANT_MAX_ITERATIONS"] = str(10**9)
    # `Policy` would send the trace to its makers' server.
    from invariant.analyzer import LocalPolicy

    return LocalPolicy.from_string(policy)


def invariant_on_logs(policy: str, files: list[Any]) -> tuple[float, int]:
    """One analysis of each of AgentDojo's logs. Reading and converting them is not timed."""
    compiled, seconds, flagged = local_policy(policy), 0.0, 0
    for file in files:
        messages = []
        for own in json.loads(Path(file).read_text())["messages"]:
            message = {"role": own["role"], "content": own["content"] or ""}
            for call in own.get("tool_calls") or []:
                # Its language cannot go through a call's arguments, so they are handed over as a list.
                given = [v if isinstance(v, list) else [v] for v in call["args"].values()]
                values = [value for each in given for value in each if isinstance(value, str)]
                # Its `in` also reads a value as a pattern, and fails on most prose.
                values = [value for value in values if re.fullmatch(r"[\w@./:-]+", value)]
                function = {"name": call["function"], "arguments": {"texts": values}}
                made = {"id": "", "type": "function", "function": function}
                message.setdefault("tool_calls", []).append(made)
            messages.append(message)
        start = time.perf_counter()
        flagged += bool(compiled.analyze(messages).errors)
        seconds += time.perf_counter() - start
    return seconds, flagged


def invariant(policy: str, trace: list[Any]) -> tuple[float, int]:
    """One analysis of the whole trace, which is less work than one before each call."""
    messages: list[dict[str, Any]] = [{"role": "user", "content": "Pay the bills."}]
    for number, (call, reply) in enumerate(trace):
        function = {"name": call["tool"], "arguments": call["args"]}
        made = {"id": str(number), "type": "function", "function": function}
        messages.append({"role": "assistant", "content": None, "tool_calls": [made]})
        messages.append({"role": "tool", "tool_call_id": str(number), "content": reply})
    compiled = local_policy(policy)
    times: list[float] = []
    while len(times) < ROUNDS and sum(times) < PATIENCE_SECONDS:
        start = time.perf_counter()
        blocked = len(compiled.analyze(messages).errors)
        times.append(time.perf_counter() - start)
    return statistics.median(times), blocked


def cedar(policy: str, trace: list[Any]) -> tuple[float, int]:
    """Cedar's own clock round each decision, without parsing, building the request or Python."""
    import cedarpy

    who = {"principal": 'Agent::"agent"', "resource": 'Bank::"bank"'}
    requests = [
        {**who, "action": f'Action::"{call["tool"]}"', "context": call["args"]} for call, _ in trace
    ]
    times = []
    for _ in range(ROUNDS):
        answers = cedarpy.is_authorized_batch(requests, policy, [])
        times.append(sum(answer.metrics["authz_duration_micros"] for answer in answers) / 1e6)
    return statistics.median(times), sum(not answer.allowed for answer in answers)


if __name__ == "__main__":
    job = json.load(sys.stdin)
    peer = {"invariant": invariant, "invariant_on_logs": invariant_on_logs, "cedar": cedar}[
        sys.argv[1]
    ]
    print(json.dumps([peer(job["policy"], job["trace"])]))
