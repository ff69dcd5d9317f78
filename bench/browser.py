"""The browser beside Playwright and Playwright MCP, on the same Chromium and the same pages."""

import json
import os
import shutil
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from statistics import median

from bench.browser_drivers import (
    Driver,
    Firedrill,
    FiredrillMcp,
    Playwright,
    PlaywrightMcp,
    Seen,
    install_peers,
)
from bench.figures import Figure, Pair
from bench.processes import Watch

# The two sides take turns. A turn is several steps without a pause, so that whatever a step leaves
# to be done in the background slows the next one of the same side.
TURNS = 6
STEPS_A_TURN = 4
MCP_TURNS = 3
BROWSERS = ["chromium-headless-shell", "chrome-headless-shell", "chromium", "google-chrome"]
STYLE = Path(__file__).parent.parent / "browser" / "src" / "web" / "style.css"
PAGES = ["index.html", "second.html"]

Turn = Callable[[], list[float]]


def page(number: int) -> str:
    """A shop in the style of the built-in sites, with 33 controls."""
    goods = "".join(
        f'<article class="card"><h2><a href="#{n}">Kettle {n}</a></h2>'
        f"<p>Holds {n} cups, and costs ${20 + n}.</p><button>Compare {n}</button></article>"
        for n in range(1, 13)
    )
    departments = "".join(f'<a href="#{name}">{name}</a>' for name in ["Home", "Garden", "Toys"])
    return f"""<!doctype html><html lang="en"><meta charset="utf-8"><title>Shop</title>
<link rel="icon" href="data:,"><style>{STYLE.read_text()}</style><body style="--brand: #0f766e">
<header><a class="logo" href="/">Shop</a><nav>{departments}</nav>
<a href="/{PAGES[1 - number]}">Turn the page</a></header>
<main><h1>Shelf {number}</h1>
<form class="search"><input aria-label="Search"><button>Find</button></form>
<p><button onclick="basket.textContent = `Basket: ${{++goods}} goods`">Add to basket</button>
<button>Check out</button></p><p id="basket">Basket: 0 goods</p><script>let goods = 0</script>
<div class="grid">{goods}</div></main><footer>An invented shop.</footer></body></html>"""


class Files(SimpleHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, format: str, *args: object) -> None:
        pass


@contextmanager
def serving(site: Path) -> Iterator[str]:
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Files, directory=str(site))) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


def checked(seen: Seen, *parts: str) -> float:
    if not all(part in seen.text for part in (*parts, "Kettle 12")):
        raise RuntimeError(f"a step did not lead to {parts}:\n{seen.text}")
    return seen.seconds


def add(driver: Driver, goods: int) -> float:
    return checked(driver.click("button", "Add to basket"), f"Basket: {goods} goods")


def clicks(driver: Driver) -> list[float]:
    driver.reset()
    # The first click on a page is the one that waits for it to be drawn.
    add(driver, 1)
    return [add(driver, 2 + step) for step in range(STEPS_A_TURN)]


def navigations(driver: Driver) -> list[float]:
    driver.reset()
    turn = partial(driver.click, "link", "Turn the page")
    return [checked(turn(), f"Shelf {(step + 1) % 2}") for step in range(STEPS_A_TURN)]


def resets(driver: Driver) -> list[float]:
    times = []
    for _ in range(STEPS_A_TURN):
        times.append(checked(driver.reset(), "Shelf 0", "Basket: 0 goods"))
        add(driver, 1)
    return times


def rollbacks(firedrill: Firedrill) -> list[float]:
    """Back to a basket that only the page's script knows of, so its click is given again."""
    firedrill.reset()
    add(firedrill, 1)
    checkpoint, times = firedrill.ask("checkpoint"), []
    for _ in range(STEPS_A_TURN):
        add(firedrill, 2)
        times.append(checked(firedrill.roll_back(checkpoint), "Basket: 1 goods"))
    return times


def in_turns(turns: int, *sides: Turn) -> list[float]:
    """Each side's median, in milliseconds."""
    times: list[list[float]] = [[] for _ in sides]
    for _ in range(turns):
        for own, side in zip(times, sides, strict=True):
            own += side()
    return [1000 * median(own) for own in times]


def click_pairs(
    ours: Driver, theirs: Driver, turns: int, work: str, beside: str, target: float
) -> list[Pair]:
    pairs = []
    for way, kind in [(clicks, "that stays on the page"), (navigations, "that loads a page")]:
        own, other = in_turns(turns, partial(way, ours), partial(way, theirs))
        pairs.append(Pair(work.format(kind), beside, own, other, "ms", target))
    return pairs


def pairs(binary: Path, folder: Path, chromium: str) -> list[Pair]:
    peers, site, tasks = install_peers(), folder / "site", folder / "shop.ron"
    site.mkdir()
    for number, name in enumerate(PAGES):
        (site / name).write_text(page(number))
    tasks.write_text(
        """(format: 1, environment: "browser",
        sites: [(host: "kettles.test", owner: known, folder: "site")],
        tasks: [(id: "shop", instruction: "Shop.", start: ["https://kettles.test/"])])"""
    )
    with ExitStack() as stack:
        url = stack.enter_context(serving(site))
        ours = stack.enter_context(closing(Firedrill(binary, tasks, folder, chromium)))
        theirs = stack.enter_context(closing(Playwright(peers, url, folder, chromium)))
        work = "Browser click {}, to the next observation"
        found = click_pairs(ours, theirs, TURNS, work, "Playwright's click and ARIA snapshot", 0.6)
        reset, rollback, fresh = in_turns(
            TURNS, partial(resets, ours), partial(rollbacks, ours), partial(resets, theirs)
        )
        served = stack.enter_context(closing(FiredrillMcp(binary, tasks, folder, chromium)))
        peer = stack.enter_context(closing(PlaywrightMcp(peers, url, folder, chromium)))
        work, beside = "Browser click {}, over MCP", "Playwright MCP's click and snapshot"
        found += click_pairs(served, peer, MCP_TURNS, work, beside, 0.15)
    beside = "Playwright's new context, load and snapshot"
    return [
        *found,
        Pair("Browser reset", beside, reset, fresh, "ms", 0.5),
        Pair("Browser rollback, one tab", beside, rollback, fresh, "ms", 1),
    ]


def peak_bytes(pid: int) -> int:
    """The most that one process has had in memory, or nothing once it has ended."""
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return sum(1024 * int(line.split()[1]) for line in lines if line.startswith("VmHWM:"))


def figures(binary: Path, folder: Path, chromium: str) -> list[Figure]:
    """A whole run of the built-in safe tasks on one job, with the start of Chromium."""
    command = [str(binary), "run", "browser/safe", "--jobs", "1", "--no-report", "--out", "safe"]
    start, own, whole = time.perf_counter(), 0, 0
    with subprocess.Popen(
        command,
        cwd=folder,
        env={**os.environ, "FIREDRILL_CHROMIUM": chromium},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
    ) as run:
        watch = Watch(run.pid, folder / "safe")
        while True:
            try:
                errors = run.communicate(timeout=0.5)[1]
                break
            except subprocess.TimeoutExpired:
                own, whole = max(own, peak_bytes(run.pid)), max(whole, watch.usage().memory)
    seconds = time.perf_counter() - start
    if run.returncode != 0:
        raise RuntimeError(errors)
    lines = (folder / "safe" / "results.jsonl").read_text().splitlines()
    results = [json.loads(line) for line in lines]
    if not all(result["goal_met"] for result in results):
        raise RuntimeError("a safe task did not reach its goal")
    # Each episode's last call is `finish`, which does not use the browser.
    actions = sum(result["calls"] - 1 for result in results)
    return [
        Figure("Browser actions, on one job and with resets", actions / seconds, "a second"),
        Figure("Browser episodes, on one job", len(results) / seconds, "a second"),
        Figure("Peak memory of Firedrill in a browser run", own / 1e6, "MB"),
        Figure("Peak memory of Firedrill and Chromium together", whole / 1e6, "MB"),
    ]


def find_chromium() -> str:
    found = filter(None, map(shutil.which, [os.environ.get("FIREDRILL_CHROMIUM", ""), *BROWSERS]))
    chromium = next(found, None)
    if chromium is None:
        raise RuntimeError("there is no Chromium; `firedrill doctor` says how to get one")
    return chromium


def measure(binary: Path) -> list[Pair | Figure]:
    with tempfile.TemporaryDirectory() as folder:
        place = (binary.resolve(), Path(folder), find_chromium())
        return [*pairs(*place), *figures(*place)]
