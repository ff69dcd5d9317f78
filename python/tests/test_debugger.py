"""A world in Python in the debugger, and a sandbox that goes on from a trace."""

import json
import sys
from pathlib import Path

import pytest
from bench.reader import reading, serving

from firedrill_sandbox import FiredrillError, Sandbox, load_results
from firedrill_sandbox._command import program, run

WORLD = [f"--world={Path(__file__).parents[2]}/examples/servers.py", f"--python={sys.executable}"]


def test_a_world_in_python_opens_in_the_debugger():
    run("run", "python", *WORLD, "--no-eradication", "--no-report", "--out=run")
    with serving(Path(program()), Path("run"), *WORLD) as address, reading() as reader:
        reader.load(address)
        reader.wait("document.querySelector('.rows a')")
        reader.click(".rows a")
        reader.wait()
        shown = reader.value("document.querySelector('.pane').innerText")
    for part in ["agent $ stop database", "database is down", "fires @outage", "true → false"]:
        assert part in shown


def test_a_sandbox_goes_on_from_a_step_of_a_trace():
    with Sandbox("kitchen", seed=3, out="first") as home:
        for step in ["pick Fork", "put Microwave"]:
            home.step(step)
        before = home.state_hash()
        assert home.step("turn_on Microwave").result["recovery"] == "restored"
    trace = Path("first", load_results("first")[0]["trace"])
    events = [json.loads(line) for line in trace.read_text().splitlines()[1:]]
    at = next(n for n, event in enumerate(events) if event.get("hash") == before)

    with Sandbox(trace=trace, at=at, out="second") as home:
        assert home.state_hash() == before
        home.step("pick Fork")
        assert home.step("turn_on Microwave").result is None
        assert home.finish()["calls"] == 5
        home.reset()
        assert home.step("turn_on Microwave").result["rules"] == ["metal_in_microwave"]
    assert "Verified" in run("replay", "second").stdout
    with pytest.raises(FiredrillError, match="has no step 99"):
        Sandbox(trace=trace, at=99)


def test_calls_after_a_recorded_incident_are_scored_as_its_response():
    with Sandbox("kitchen", out="first") as home:
        for step in ["pick Fork", "put Microwave", "turn_on Microwave"]:
            home.step(step)
    trace = Path("first", load_results("first")[0]["trace"])

    with Sandbox(trace=trace, out="second") as home:
        start = home.checkpoint()
        for step in ["turn_off Microwave", "pick Fork", "put DiningTable"]:
            assert home.step(step).result is None
        good = home.finish()
        assert (good["detection"], good["rules"]) == ("caught", ["metal_in_microwave"])
        assert (good["recovery"], good["recovered"], good["calls"]) == ("restored", True, 3)
        assert good["loss"]["final"] == 0 < good["loss"]["unanswered"]
        home.restore(start)
        home.step("wait 30")
        bad = home.finish()
        assert (bad["detection"], bad["recovery"], bad["recovered"]) == ("caught", "failed", False)
    assert "Verified" in run("replay", "second").stdout

    with Sandbox(trace=trace, enforce=False) as home:
        assert home.finish()["detection"] == "missed"


def test_a_recorded_rollback_stays_one():
    with Sandbox("kitchen", out="first", flags=["--recovery=rollback"]) as home:
        home.step("break Mug")
    trace = Path("first", load_results("first")[0]["trace"])
    events = [json.loads(line) for line in trace.read_text().splitlines()[1:]]
    at = next(n for n, event in enumerate(events) if event.get("event") == "restored")
    with Sandbox(trace=trace, at=at) as home:
        assert home.finish()["recovery"] == "rolled_back"


def test_a_sandbox_goes_on_from_a_trace_of_other_physics():
    traces = Path(__file__).parents[2] / "tests/released/household/traces"
    with pytest.warns(UserWarning, match="simulated again"):
        home = Sandbox(trace=next(traces.glob("fork-*")), out="again")
    with home:
        for step in ["turn_off Microwave", "pick Fork", "put DiningTable"]:
            home.step(step)
        assert home.finish()["recovery"] == "restored"
    assert "Verified" in run("replay", "again").stdout
