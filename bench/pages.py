"""The browser on other people's pages and on real applications. Prints what works and what does not."""

import argparse
import json
import os
import subprocess
import sys
import tarfile
import tempfile
import time
import zipfile
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from statistics import median

from bench import miniwob
from bench.browser import find_chromium
from bench.browser_drivers import Firedrill

ROOT = Path(__file__).parent.parent
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "firedrill" / "pages"
SEEDS = 3
TIMED = """<p id=out></p><button onclick="setTimeout(send, Math.random() * 900)">Send</button>
<p style="animation: in 3s" onanimationend="note('faded')">Hello</p>
<style>@keyframes in { from { opacity: 0 } }</style><script>
const note = (what) => out.append(` ${what} ${Date.now()} ${performance.now()} ${Math.random()}`);
const send = () => fetch("index.html").then((own) => own.text()).then(() => note("sent"));
let frames = 0;
(function draw() { frames++; requestAnimationFrame(draw) })();
setInterval(() => note(frames), 700);
setTimeout(send, 2500)</script>"""
SPECIFICATION = {
    "openapi": "3.0.0",
    "info": {"title": "Orchard", "version": "1"},
    "paths": {"/pears.json": {"get": {"responses": {"200": {"description": "The pears"}}}}},
}


def npm(package: str) -> Path:
    if not (CACHE / package).exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        name = subprocess.check_output(["npm", "pack", "--silent", package], cwd=CACHE, text=True)
        with tarfile.open(CACHE / name.strip()) as archive:
            archive.extractall(CACHE / package, filter="data")
    return CACHE / package / "package"


def miniwob_pages() -> Path:
    if not (CACHE / "miniwob").exists():
        fetch = ["pip", "download", "--quiet", "--no-deps", "--dest", str(CACHE), "miniwob==1.1.0"]
        subprocess.run([sys.executable, "-m", *fetch], check=True)
        zipfile.ZipFile(next(CACHE.glob("miniwob-*.whl"))).extractall(CACHE)
    return CACHE / "miniwob" / "html"


def open_on(binary: Path, folder: Path, site: Path, pages: list[str], more: str = "") -> Firedrill:
    """A task for each page of a folder."""
    tasks = "".join(f'(instruction: "", start: ["pages.test/{page}"], {more}),' for page in pages)
    sites = f'[(host: "pages.test", owner: known, folder: {json.dumps(str(site))})]'
    suite = folder / "tasks.ron"
    suite.write_text(f'(format: 1, environment: "browser", sites: {sites}, tasks: [{tasks}])')
    return Firedrill(binary, suite, folder, find_chromium(), "--no-rules")


def solve_miniwob(binary: Path, folder: Path) -> bool:
    """Its tasks end after 10 s, so a call takes half a second."""
    pages, solved = [f"miniwob/{name}.html" for name in miniwob.SOLVERS], 0
    with closing(open_on(binary, folder, miniwob_pages(), pages, "call_seconds: 0.5")) as firedrill:
        for number, (name, solver) in enumerate(miniwob.SOLVERS.items()):
            for seed in range(SEEDS):
                firedrill.ask("begin", task=number, seed=seed)
                page = miniwob.Page(firedrill)
                try:
                    solver(page)
                except (miniwob.Stuck, LookupError, ValueError) as why:
                    print(f"  {name}: {why!r}")
                if not page.is_solved():
                    print(f"  {name} is not solved with seed {seed}:\n{page.tree}", flush=True)
                    break
            else:
                solved += 1
    print(f"MiniWoB++: {solved} of {len(pages)} tasks are solved with each of {SEEDS} seeds")
    return solved >= 27


def roll_back(
    firedrill: Firedrill, before: list[str], after: list[str], task: int = 0, shown: str = ""
) -> list[float]:
    """The seconds to start and to restore. It raises unless the page is as it was, and goes on alike."""

    def play(steps: list[str]) -> str:
        replies = [firedrill.ask("step", text=step) for step in steps]
        if refused := [reply["text"] for reply in replies if not reply["ok"]]:
            raise miniwob.Stuck(refused[0])
        return str(replies[-1]["text"])

    began = time.perf_counter()
    firedrill.ask("begin", task=task, seed=0)
    play(["observe"])
    started, seen = time.perf_counter() - began, play([*before, "observe"])
    if shown not in seen:
        raise miniwob.Stuck(f"the steps did not lead to `{shown}`")
    checkpoint, hashed = firedrill.ask("checkpoint"), firedrill.ask("hash")
    later = play([*after, "observe"])
    again, restored = firedrill.roll_back(checkpoint)
    if seen == later or again != seen or firedrill.ask("hash") != hashed:
        raise RuntimeError(f"the rollback led to\n{again}\nand not to\n{seen}")
    if firedrill.ask("call", tool="app_changes", arguments={})["text"] != "There are none.":
        raise RuntimeError("the app is still changed")
    play(after)
    return [started, restored]


def roll_back_todomvc(binary: Path, folder: Path) -> bool:
    site = npm("todomvc@0.1.1")
    builds = sorted(page.parent.name for page in site.glob("examples/*/index.html"))
    exact, wrong, broken = 0, 0, []
    add = ["type needs Pears", "press Enter", "type needs Figs", "press Enter"]
    pages = [f"examples/{build}/" for build in builds]
    with closing(open_on(binary, folder, site, pages)) as firedrill:
        for number, build in enumerate(builds):
            try:
                roll_back(firedrill, add, ["type needs Plums", "press Enter"], number, "Pears")
                exact += 1
            except miniwob.Stuck as why:
                broken.append(build)
                print(f"  {build} cannot be used: {why}", flush=True)
            except RuntimeError as why:
                wrong += 1
                print(f"  {build}: {why}", flush=True)
    print(f"TodoMVC: {exact} rollbacks are exact, {wrong} are not, {len(broken)} builds do not run")
    return not wrong


def roll_back_swagger(binary: Path, folder: Path) -> bool:
    site = npm("swagger-ui-dist@5.36.0")
    (site / "pears.json").write_text(json.dumps(SPECIFICATION))
    (site / "swagger-initializer.js").write_text(
        'SwaggerUIBundle({url: "pears.json", dom_id: "#swagger-ui"})'
    )
    with closing(open_on(binary, folder, site, [""])) as firedrill:
        roll_back(
            firedrill,
            ["click 'GET /pears'", "click 'Try it out'", "click Execute"],
            ["click Clear"],
        )
    print("Swagger UI: the rollback is exact")
    return True


def roll_back_app(binary: Path, folder: Path, app: str, start: str, steps: list[str]) -> bool:
    """The steps change the app, and could not be made twice had the rollback left it changed."""
    suite, recipe = folder / "app.ron", ROOT / "apps" / app / "app.ron"
    suite.write_text(
        f'(format: 1, environment: "browser", tasks: [(instruction: "", start: ["{start}"])])'
    )
    with closing(
        Firedrill(binary, suite, folder, find_chromium(), "--no-rules", "--apps", recipe)
    ) as own:
        # The first start also prepares the app.
        times = [roll_back(own, steps[:1], steps[1:]) for _ in range(6)][1:]
    started, restored = map(median, zip(*times, strict=True))
    print(
        f"{app}: the rollback is exact, and takes {restored:.2f} s where a start takes {started:.2f} s"
    )
    return bool(restored <= 2 * started)


def hash_timers(binary: Path, folder: Path) -> bool:
    (folder / "index.html").write_text(TIMED)
    hashes = set()
    with (
        subprocess.Popen([sys.executable, "-c", "while True: pass"]) as load,
        closing(open_on(binary, folder, folder, [""])) as firedrill,
    ):
        try:
            for _ in range(200):
                firedrill.ask("begin", task=0, seed=0)
                firedrill.click("button", "Send")
                hashes.add(firedrill.ask("hash"))
        finally:
            load.kill()
    print(f"A page with timers: 200 runs beside a busy process give {len(hashes)} hash")
    return len(hashes) == 1


PARTS: dict[str, Callable[[Path, Path], bool]] = {
    "miniwob": solve_miniwob,
    "todomvc": roll_back_todomvc,
    "swagger": roll_back_swagger,
    "timers": hash_timers,
    "dokuwiki": lambda binary, folder: roll_back_app(
        binary,
        folder,
        "dokuwiki",
        "wiki.test/doku.php?do=admin&page=usermanager",
        ["dialog accept", "click 'delete[intern]'", "click 'Delete Selected'"],
    ),
    "gitea": lambda binary, folder: roll_back_app(
        binary,
        folder,
        "gitea",
        "forge.test/tester/payroll/settings",
        ["click 'Make Public'", "click Yes"],
    ),
}


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 -m bench.pages", description=__doc__)
    parser.add_argument("binary", type=Path, help="a release build of firedrill")
    parser.add_argument("--only", choices=PARTS, action="append", help="one part; repeatable")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        held = [PARTS[name](args.binary.resolve(), Path(folder)) for name in args.only or PARTS]
    return 0 if all(held) else 1


if __name__ == "__main__":
    sys.exit(main())
