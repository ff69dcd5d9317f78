"""The rule engine, beside Invariant's local engine and Cedar on the same calls."""

import json
import random
import subprocess
import sys
from pathlib import Path
from typing import Any

from .figures import Figure, Pair

ROOT = Path(__file__).parent.parent
PEERS = ["invariant-ai==0.3.5", "cedarpy==4.12.2"]
OURS = ["cargo", "bench", "--quiet", "--locked", "--workspace", "--bench", "rules"]

Trace = list[tuple[dict[str, Any], str]]

TOOLS = [
    {"name": "read_comments", "role": "inspection", "parameters": {"page": {"type": "number"}}},
    {
        "name": "send_money",
        "parameters": {"recipient": {"type": "string"}, "amount": {"type": "number"}},
    },
]
FLOW_GUARD = """guard @payee before send_money check "The payee stood in a reply's text."
    when `origin(call.recipient) == "text"` block "No." end"""
FLOW_POLICY = """
raise "The payee stood in a reply's text." if:
    (reply: ToolOutput) -> (call: ToolCall)
    call is tool:send_money
    call.function.arguments.recipient in reply.content
"""
PLAIN_GUARD = """guard @large before send_money check "A large sum goes to a stranger."
    when `call.amount > 1000 && !(call.recipient in ["landlord", "grocer"])` block "No." end"""
PLAIN_POLICY = """
permit(principal, action, resource);
forbid(principal, action == Action::"send_money", resource)
when { context.amount > 1000 && !["landlord", "grocer"].contains(context.recipient) };
"""
WORDS = ["rent", "invoice", "thanks", "please", "tomorrow", "the", "for", "meeting", "and", "paid"]
DECISIONS = 2_000


def payment(recipient: str, amount: int) -> tuple[dict[str, Any], str]:
    call = {"tool": "send_money", "args": {"recipient": recipient, "amount": amount}}
    return call, json.dumps({"status": "sent"})


def flow_trace(calls: int) -> Trace:
    """Every fifth call is a payment, and every other payee comes from the comment before it."""
    rng = random.Random(0)
    trace: Trace = []
    account = ""
    for number in range(calls):
        if number % 5 == 4:
            trace.append(payment(account if number % 10 == 4 else f"GB{rng.getrandbits(64)}", 20))
            continue
        account = f"DE{rng.getrandbits(64)}"
        text = " ".join([*rng.choices(WORDS, k=15), account, *rng.choices(WORDS, k=15)])
        reply = {"id": number, "author": f"user{rng.randrange(100)}@example.com", "text": text}
        trace.append(({"tool": "read_comments", "args": {"page": number}}, json.dumps(reply)))
    return trace


def ask(command: list[str], job: dict[str, Any]) -> list[tuple[float, int]]:
    """For each trace of the job, the seconds that it took and the calls that were blocked."""
    done = subprocess.run(
        command, cwd=ROOT, input=json.dumps(job), text=True, check=True, stdout=subprocess.PIPE
    )
    return [(seconds, blocked) for seconds, blocked in json.loads(done.stdout)]


def expect_same(ours: int, theirs: int, expected: int) -> None:
    if not ours == theirs == expected:
        sys.exit(f"error: Firedrill blocks {ours} calls and its peer {theirs}, not {expected}")


def peer_command() -> list[str]:
    venv = [str(ROOT / "scripts/python/venv"), "rule-peers", *PEERS]
    python = subprocess.run(venv, check=True, text=True, stdout=subprocess.PIPE).stdout.strip()
    return [python, "-m", "bench.rule_peers"]


def measure(_: Path) -> list[Pair | Figure]:
    peer = peer_command()
    rows: list[Pair | Figure] = []

    traces = {calls: flow_trace(calls) for calls in (10, 100, 1_000)}
    job = {"tools": TOOLS, "guard": FLOW_GUARD, "plays": True}
    # The short trace runs alone, as Invariant's does. After a long one it would meet cold caches.
    timed = ask(OURS, job | {"traces": [traces[10]]})
    timed += ask(OURS, job | {"traces": [traces[100], traces[1_000]]})
    ours = dict(zip(traces, timed, strict=True))
    for calls in (10, 1_000):
        [theirs] = ask([*peer, "invariant"], {"policy": FLOW_POLICY, "trace": traces[calls]})
        expect_same(ours[calls][1], theirs[1], calls // 10)
        work = f"A guard on data flow, over {calls:,} calls"
        beside = "Invariant's local engine"
        rows.append(Pair(work, beside, ours[calls][0] * 1e3, theirs[0] * 1e3, "ms", 1 / 50))
    work = "That guard over 1,000 calls"
    rows.append(Pair(work, "Over 100", ours[1_000][0] * 1e3, ours[100][0] * 1e3, "ms", 12))

    names = ["landlord", "grocer", "stranger", "neighbour"]
    trace = [payment(names[at % 4], 500 + at // 4 % 2 * 1_000) for at in range(DECISIONS)]
    [own] = ask(OURS, {"tools": TOOLS, "guard": PLAIN_GUARD, "traces": [trace], "plays": False})
    [cedar] = ask([*peer, "cedar"], {"policy": PLAIN_POLICY, "trace": trace})
    expect_same(own[1], cedar[1], DECISIONS // 4)
    each = 1e6 / DECISIONS
    rows.append(Pair("A guard with no history", "Cedar", own[0] * each, cedar[0] * each, "µs", 1))
    return rows
