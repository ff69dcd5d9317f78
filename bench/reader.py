"""Somebody who reads a report or the debugger in Chromium, through chromedriver."""

import base64
import json
import os
import shutil
import subprocess
import threading
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

BROWSERS = ["chromium-headless-shell", "chrome-headless-shell", "chromium", "chromium-browser"]
PATIENCE_SECONDS = 300
# Nothing but loopback resolves, and no proxy stands before that.
SWITCHES = [
    "--headless",
    "--disable-gpu",
    "--hide-scrollbars",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
SETTLED = (
    "document.querySelector('.pane') && !document.querySelector('.pane:not([aria-busy=false])')"
)


def post(url: str, body: object) -> Any:
    headers = {"content-type": "application/json"}
    request = urllib.request.Request(url, json.dumps(body).encode(), headers)
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with opener.open(request, timeout=PATIENCE_SECONDS) as response:
        return json.load(response)


class Reader:
    def __init__(self, session: str) -> None:
        self._session = session

    def _devtools(self, command: str, **params: object) -> None:
        post(f"{self._session}/goog/cdp/execute", {"cmd": command, "params": params})

    def load(self, address: str) -> None:
        for url in ["about:blank", address]:
            post(f"{self._session}/url", {"url": url})

    def resize(self, width: int, height: int) -> None:
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self._devtools("Emulation.setDeviceMetricsOverride", **size)

    def value(self, expression: str) -> Any:
        script = f"return (async () => await ({expression}))()"
        return post(f"{self._session}/execute/sync", {"script": script, "args": []})["value"]

    def wait(self, condition: str = SETTLED) -> None:
        """By default, until each of the debugger's panes shows the moment that it is at."""
        look = f"({condition}) ? done() : setTimeout(look, 1)"
        self.value(f"new Promise((done) => (function look() {{ {look}; }})())")

    def click(self, selector: str) -> None:
        self.value(f"document.querySelector({json.dumps(selector)}).click()")

    def set(self, selector: str, value: object) -> None:
        field = f"Object.assign(document.querySelector({json.dumps(selector)}), {json.dumps({'value': value})})"
        self.value(f"{field}.dispatchEvent(new Event('input', {{bubbles: true}}))")

    def screenshot(self, path: Path) -> None:
        taken = post(
            f"{self._session}/goog/cdp/execute", {"cmd": "Page.captureScreenshot", "params": {}}
        )
        path.write_bytes(base64.b64decode(taken["value"]["data"]))


@contextmanager
def reading() -> Iterator[Reader]:
    names = [os.environ.get("FIREDRILL_CHROMIUM", ""), *BROWSERS, "google-chrome"]
    binary = next(filter(None, map(shutil.which, names)), None)
    if binary is None:
        raise SystemExit("there is no Chromium; run scripts/setup")
    command = ["chromedriver", "--port=0"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as driver:
        try:
            lines = iter(driver.stdout or [])
            port = next(line for line in lines if "successfully" in line).split()[-1].rstrip(".")
            threading.Thread(target=list, args=[lines], daemon=True).start()
            switches = SWITCHES + ["--no-sandbox"] * (os.geteuid() == 0)
            options = {
                "goog:chromeOptions": {"binary": binary, "args": switches},
                "timeouts": {"script": PATIENCE_SECONDS * 1000},
            }
            sessions = f"http://127.0.0.1:{port}/session"
            opened = post(sessions, {"capabilities": {"alwaysMatch": options}})
            session = f"{sessions}/{opened['value']['sessionId']}"
            try:
                yield Reader(session)
            finally:
                # chromedriver ends only the process that it started, and Debian's is a wrapper script.
                with suppress(OSError):
                    post(f"{session}/goog/cdp/execute", {"cmd": "Browser.close", "params": {}})
        finally:
            driver.terminate()


@contextmanager
def serving(binary: Path, run: Path, *flags: str) -> Iterator[str]:
    """Gives the debugger's address."""
    command = [str(binary), "serve", str(run), "--port", "0", *flags]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            line = next(line for line in server.stderr or [] if "http://" in line)
            yield line[line.index("http://") :].strip()
        finally:
            server.terminate()
