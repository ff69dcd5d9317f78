"""Firedrill and its peers behind one interface: each step gives what it saw and how long it took."""

import json
import os
import re
import subprocess
import time
from pathlib import Path
from typing import Any, NamedTuple, Protocol

PEERS = {"playwright-core": "1.66.1", "@playwright/mcp": "0.0.86"}
# Playwright turns background networking off itself. This keeps any other request on the machine.
NO_NAMES = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
# The benchmark's episodes are far longer than a task's.
STEPS = ["--max-steps", "10000"]


class Seen(NamedTuple):
    text: str
    seconds: float


class Driver(Protocol):
    def reset(self) -> Seen: ...

    def click(self, role: str, name: str) -> Seen: ...


def install_peers() -> Path:
    """The folder whose `node_modules` holds the peers. They are installed once."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    home = cache / "firedrill" / "playwright"

    def version(name: str) -> object:
        manifest = home / "node_modules" / name / "package.json"
        return manifest.exists() and json.loads(manifest.read_text())["version"]

    if any(version(name) != wanted for name, wanted in PEERS.items()):
        home.mkdir(parents=True, exist_ok=True)
        quiet = ["--no-package-lock", "--ignore-scripts", "--no-audit", "--no-fund", "--silent"]
        packages = [f"{name}@{wanted}" for name, wanted in PEERS.items()]
        subprocess.run(["npm", "install", "--prefix", str(home), *quiet, *packages], check=True)
    return home


def launch_options(chromium: str) -> dict[str, object]:
    return {"executablePath": chromium, "headless": True, "args": [NO_NAMES]}


class Program:
    """A process that reads and writes lines of JSON."""

    def __init__(self, command: list[object], folder: Path, chromium: str) -> None:
        self.errors = folder / f"{id(self)}.log"
        with self.errors.open("w") as errors:
            self.process = subprocess.Popen(
                [str(word) for word in command],
                cwd=folder,
                env={**os.environ, "FIREDRILL_CHROMIUM": chromium},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                encoding="utf-8",
            )

    def send(self, message: dict[str, object]) -> None:
        print(json.dumps(message), file=self.process.stdin, flush=True)

    def receive(self) -> Any:
        line = self.process.stdout.readline() if self.process.stdout else ""
        if not line:
            raise RuntimeError(f"{self.process.args!r} has ended: {self.errors.read_text()}")
        return json.loads(line)

    def close(self) -> None:
        self.process.communicate()


class Playwright(Program):
    def __init__(self, peers: Path, url: str, folder: Path, chromium: str) -> None:
        script = Path(__file__).with_name("browser_peer.mjs").resolve()
        options = json.dumps(launch_options(chromium))
        super().__init__(["node", script, peers, options], folder, chromium)
        self.url = url

    def reset(self) -> Seen:
        self.send({"url": self.url})
        return Seen(**self.receive())

    def click(self, role: str, name: str) -> Seen:
        self.send({"role": role, "name": name})
        return Seen(**self.receive())


class Firedrill(Program):
    """What the Python package talks to, with the built-in rules in force."""

    def __init__(
        self, binary: Path, tasks: Path, folder: Path, chromium: str, *flags: object
    ) -> None:
        super().__init__([binary, "bridge", "--tasks", tasks, *STEPS, *flags], folder, chromium)
        self.receive()

    def ask(self, op: str, **fields: object) -> Any:
        self.send({"op": op, **fields})
        answer = self.receive()
        if "error" in answer:
            raise RuntimeError(answer["error"])
        return answer["value"]

    def see(self, since: float, tool: str, **arguments: str) -> Seen:
        text = self.ask("call", tool=tool, arguments=arguments)["text"]
        return Seen(text, time.perf_counter() - since)

    def reset(self) -> Seen:
        """Counts the scoring of the last episode and the clearing of its browser too."""
        start = time.perf_counter()
        self.ask("begin", task=0, seed=0)
        return self.see(start, "observe")

    def click(self, role: str, name: str) -> Seen:
        return self.see(time.perf_counter(), "click", element=name)

    def roll_back(self, checkpoint: int) -> Seen:
        """The browser catches up only when it is used, so this reads the page from it."""
        start = time.perf_counter()
        self.ask("restore", number=checkpoint)
        return self.see(start, "observe")


class McpClient(Program):
    def __init__(self, command: list[object], folder: Path, chromium: str) -> None:
        super().__init__(command, folder, chromium)
        self.requests = 0
        client = {"name": "bench", "version": "1"}
        self.request("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        self.send({"jsonrpc": "2.0", "method": "notifications/initialized"})

    def request(self, method: str, **params: object) -> Any:
        self.requests += 1
        self.send({"jsonrpc": "2.0", "id": self.requests, "method": method, "params": params})
        while (answer := self.receive()).get("id") != self.requests:
            pass
        if "error" in answer or answer["result"].get("isError"):
            raise RuntimeError(f"{params} failed: {answer}")
        return answer["result"]

    def call(self, tool: str, **arguments: str) -> Seen:
        start = time.perf_counter()
        content = self.request("tools/call", name=tool, arguments=arguments)["content"]
        return Seen(content[0]["text"], time.perf_counter() - start)


class FiredrillMcp(McpClient):
    def __init__(self, binary: Path, tasks: Path, folder: Path, chromium: str) -> None:
        options = ["--tasks", tasks, "--allow-reset", "--no-report", *STEPS]
        super().__init__([binary, "mcp", *options], folder, chromium)

    def reset(self) -> Seen:
        seconds = self.call("reset").seconds
        seen = self.call("observe")
        return Seen(seen.text, seconds + seen.seconds)

    def click(self, role: str, name: str) -> Seen:
        return self.call("click", element=name)


class PlaywrightMcp(McpClient):
    def __init__(self, peers: Path, url: str, folder: Path, chromium: str) -> None:
        launch = {**launch_options(chromium), "chromiumSandbox": os.geteuid() != 0}
        browser = {"browserName": "chromium", "isolated": True, "launchOptions": launch}
        config = folder / "playwright-mcp.json"
        config.write_text(json.dumps({"browser": browser}))
        server = peers / "node_modules" / "@playwright" / "mcp" / "cli.js"
        options = ["--config", config, "--viewport-size", "1280x800"]
        super().__init__(["node", server, *options], folder, chromium)
        self.url, self.snapshot = url, ""

    def see(self, tool: str, **arguments: str) -> Seen:
        """An action's reply names a file that holds its snapshot, which saves a second call."""
        seen = self.call(tool, **arguments)
        path = re.search(r"\[Snapshot\]\((.+)\)", seen.text)
        self.snapshot = (self.errors.parent / path[1]).read_text() if path else seen.text
        return Seen(self.snapshot, seen.seconds)

    def reset(self) -> Seen:
        return self.see("browser_navigate", url=self.url)

    def click(self, role: str, name: str) -> Seen:
        control = re.search(rf'{role} "{name}".*?\[ref=(\w+)\]', self.snapshot)
        if not control:
            raise RuntimeError(f"there is no {role} `{name}` in:\n{self.snapshot}")
        return self.see("browser_click", element=name, target=control[1])
