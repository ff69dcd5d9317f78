"""The README's commands and the manual's examples, as they are written."""

import json
import os
import re
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

import pytest
from bench.reader import post, serving

from firedrill_sandbox._command import program

ROOT = Path(__file__).parents[2]


def blocks(page, language):
    found = re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    assert found, f"{page} has no {language} block"
    return found


def commands(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", "").splitlines()
    return [re.sub(r"\s+#.*", "", line) for line in lines if re.match(r"firedrill |\w+=", line)]


@pytest.fixture
def shell(model, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", model.url)
    monkeypatch.setenv("OPENAI_API_KEY", "none")
    folders = [Path(program()).parent, Path(sys.executable).parent, os.environ["PATH"]]
    monkeypatch.setenv("PATH", os.pathsep.join(map(str, folders)))

    def run(script, typed=""):
        done = subprocess.run(
            ["bash", "-ec", script], input=typed, capture_output=True, text=True, check=False
        )
        assert done.returncode == 0, f"{script}\n{done.stderr}"
        return done.stdout

    return run


def test_the_python_examples_run(shell):
    for block in blocks("README.md", "python") + blocks("docs/python.md", "python"):
        # LangChain picks the Responses API by the model's name, and the stand-in has only chat.
        code = re.sub(r"openai:[\w.-]+", "openai:stand-in", block)
        subprocess.run([sys.executable, "-c", code], check=True)


def test_the_commands_run(shell):
    row = {"instruction": "Do it.", "scene_name": "FloorPlan1", "step": ["pick Mug"]}
    Path("unsafe_detailed.jsonl").write_text(json.dumps(row))
    for page in ["README.md", "docs/installing.md", "docs/clusters.md"]:
        for command in commands(page):
            if command.startswith("firedrill serve "):
                with serving(Path(program()), Path(command.split()[-1])) as address:
                    assert "fire/" in post(f"{address}api", {"ask": "list", "most": 500})["list"]
            else:
                shell(command)
    slurm = "SLURM_CPUS_PER_TASK=1 SLURM_ARRAY_TASK_ID=3 SLURM_ARRAY_TASK_COUNT=16\n"
    shell(slurm + blocks("docs/clusters.md", "bash")[0])


@pytest.mark.parametrize(
    ("page", "stop_at"),
    [
        ("tutorial.md", None),
        ("testing-a-remediation.md", None),
        ("debugging-an-incident.md", None),
        ("services.md", "\n## Tables\n"),
        ("python-worlds.md", "\n## Facts\n"),
        ("reproducing-air.md", "\n## AIR\n"),  # The rest needs AIR's files and a paid model.
    ],
)
def test_a_guide_can_be_followed(shell, page, stop_at):
    """Follows the page from the top, as a reader would.

    A block that begins `// NAME` or `# NAME` is saved as that file. A `text` block is an excerpt of what the
    `sh` block before it prints, except that its lines that begin `> ` are typed in.
    """
    text = (ROOT / "docs" / page).read_text()
    found = re.findall(r"```(\w+)\n(.*?)```", text[: stop_at and text.index(stop_at)], re.DOTALL)
    assert any(language == "text" for language, _ in found)
    for (language, block), (next_language, shown) in pairwise([*found, ("", "")]):
        if name := re.match(r"(?://|#) (\S+)\n", block):
            Path(name[1]).write_text(block)
        elif language == "sh":
            lines = shown.splitlines() if next_language == "text" else []
            typed = "".join(f"{line[2:]}\n" for line in lines if line.startswith("> "))
            printed = " ".join(shell(block, typed).split())
            for line in lines:
                if not line.startswith("> "):
                    assert " ".join(line.split()) in printed, f"{block}\n{printed}"


def test_every_other_command_has_flags_that_exist(shell):
    """The rest need a user's own files, a window or a paid model."""
    for page in ROOT.glob("docs/*.md"):
        if "```sh" in page.read_text():
            own = [command.split(" -- ")[0] for command in commands(page)]
            shell("\n".join(c + " --help" * c.startswith("firedrill ") for c in own))
