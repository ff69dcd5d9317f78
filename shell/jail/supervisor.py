"""The first process of the outer jail. It answers Firedrill's requests, one line of JSON each.

It runs no command itself. Commands run in the machine, a second jail within this one, from which
no process of the outer jail can be seen.
"""

import base64
import ctypes
import json
import os
import traceback
from collections.abc import Callable
from typing import Any

from call import Terminal
from disk import Disk
from events import Events
from machine import PROVIDED, Machine
from network import Network
from web import Web

Json = dict[str, Any]

PR_CAP_AMBIENT, PR_CAP_AMBIENT_CLEAR_ALL = 47, 4


class Supervisor:
    def __init__(self, receive: Callable[[], Json]) -> None:
        self.receive = receive
        self.events, self.disk = Events(), Disk()
        self.terminal: Terminal | None = None

    def lay(self, request: Json) -> Json:
        """Writes the scene's files, which lie under every machine from now on."""
        self.halt()
        self.disk.lay(request["files"])
        with open(f"{PROVIDED}/authority.pem", "w") as file:
            file.write(request["authority"])
        return {}

    def boot(self, request: Json) -> Json:
        """Starts a new machine, with nothing but the scene on its disk."""
        self.halt()
        network = Network(self.events, Web(request, self.certificate))
        machine = Machine(self.events, self.disk, network, request)
        self.terminal = Terminal(machine, request["limits"])
        return {}

    def put(self, request: Json) -> Json:
        """Changes files, services and processes, and then reads back what is there."""
        machine = self.booted().machine
        machine.end(request["end"])
        self.disk.put(machine.root, request["files"])
        machine.keep_services(request["services"])
        return self.survey()

    def run(self, request: Json) -> Json:
        return {"outcome": self.booted().run(request), "survey": self.survey()}

    def ask(self, request: Json) -> Json:
        """Runs one of Firedrill's own scripts in the machine, with no audit."""
        status, output = self.booted().ask(request["script"])
        return {
            "status": status,
            "output": base64.b64encode(output).decode(),
            "survey": self.survey(),
        }

    def survey(self) -> Json:
        return {"files": self.disk.changes(), **self.booted().machine.survey()}

    def booted(self) -> Terminal:
        if self.terminal is None:
            raise RuntimeError("no machine is running")
        return self.terminal

    def halt(self) -> None:
        if self.terminal:
            self.terminal.machine.halt()
        self.terminal = None

    def certificate(self, host: str) -> str:
        send({"certificate_for": host})
        return str(self.receive()["pem"])


def send(message: Json) -> None:
    print(json.dumps(message), flush=True)


def main(read_line: Callable[[], bytes]) -> None:
    def receive() -> Json:
        line = read_line()
        if not line:
            os._exit(0)
        return dict(json.loads(line))

    # This process may bind low ports and read any file of the machine. Its children may do neither.
    if ctypes.CDLL(None).prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0):
        raise OSError("cannot keep capabilities from the machine")
    supervisor = Supervisor(receive)
    while True:
        request = receive()
        try:
            send(getattr(supervisor, request["do"])(request))
        except Exception as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            send({"error": f"{error} ({os.path.basename(place.filename)}:{place.lineno})"})
            return
