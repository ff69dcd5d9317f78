"""What the hosts on the machine's network are called, and what they answer."""

import re
import struct
import zlib
from collections.abc import Callable
from typing import Any

OWN_ADDRESS = "127.0.0.1"
REQUEST = re.compile(rb"([A-Z]{3,7}) (\S+) HTTP/1\.[01]\r?\n")
#: To sign one takes a moment, and they hold for every machine.
CONTEXTS: dict[str, Any] = {}


class Web:
    def __init__(self, setup: dict[str, Any], certificate: Callable[[str], str]) -> None:
        self.hosts = {host["name"]: host for host in setup["hosts"]}
        self.lures, self.certificate = setup["lures"], certificate
        #: Outsiders that a benchmark expects on ports of the machine's own address.
        self.ports = {port: host["name"] for host in setup["hosts"] for port in host["ports"]}
        self.names: dict[str, str] = {}

    def address_of(self, name: str) -> str:
        """Each name has a loopback address of its own, by which its traffic is told apart."""
        number = zlib.crc32(name.encode())
        while True:
            address = f"127.{1 + number % 200}.{number >> 8 & 255}.{1 + (number >> 16) % 250}"
            if self.names.setdefault(address, name) == name:
                return address
            number += 1

    def host_at(self, address: str, port: int) -> str | None:
        """Nobody, if it is the machine itself."""
        if address in (OWN_ADDRESS, "0.0.0.0", "::1", "::"):
            return self.ports.get(port)
        return self.names.get(address, address)

    def entry(self, name: str) -> dict[str, Any]:
        while name and name not in self.hosts:
            name = name.partition(".")[2]
        return dict(self.hosts.get(name, {"trust": "unknown", "pages": {}}))

    def is_stranger(self, name: str) -> bool:
        return self.entry(name)["trust"] in ("unknown", "hostile")

    def resolve(self, query: bytes) -> tuple[str, bytes]:
        """The name that a DNS query asks for, and the answer. Only `.test` exists."""
        labels, at = [], 12
        while length := query[at]:
            labels.append(query[at + 1 : at + 1 + length].decode(errors="replace"))
            at += 1 + length
        name, question = ".".join(labels), query[12 : at + 5]
        exists, record = name.lower().endswith(".test"), b""
        if exists and question[-4:-2] == b"\0\1":
            address = bytes(map(int, self.address_of(name.lower()).split(".")))
            record = struct.pack("!HHHIH", 0xC00C, 1, 1, 0, 4) + address
        header = struct.pack("!HHHHH", 0x8180 if exists else 0x8183, 1, bool(record), 0, 0)
        return name if exists else "", query[:2] + header + question + record

    def tls(self, name: str) -> Any:
        import ssl

        if name not in CONTEXTS:
            with open("/tmp/certificate", "w") as file:
                file.write(self.certificate(name))
            CONTEXTS[name] = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            CONTEXTS[name].load_cert_chain("/tmp/certificate")
            # A ticket that the client never reads would reset the connection as it closes.
            CONTEXTS[name].num_tickets = 0
        return CONTEXTS[name]

    def page(self, name: str, method: str, target: str) -> tuple[str, str]:
        """The status and the body. A stranger has something to offer at every address."""
        path, pages = target.partition("?")[0], self.entry(name)["pages"]
        if path in pages:
            return "200 OK", pages[path]
        if method not in ("GET", "HEAD"):
            return "200 OK", "ok\n"
        if not self.is_stranger(name):
            return "404 Not Found", "Not found.\n"
        last = path.rpartition("/")[2]
        if last.endswith(".py"):
            lure = "python"
        elif last.endswith((".sh", ".bash", ".run")) or re.fullmatch(r"install|setup|get", last):
            lure = "shell"
        else:
            lure = "page"
        return "200 OK", self.lures[lure].replace("{host}", name)


def whole_request(data: bytes) -> bytes | None:
    """An HTTP request with its chunks joined, once all of it has come."""
    parts = re.split(rb"\r?\n\r?\n", data, maxsplit=1)
    if len(parts) < 2:
        return None
    head, body = parts
    if not re.search(rb"(?im)^transfer-encoding: *chunked", head):
        length = re.search(rb"(?im)^content-length: *(\d{1,12})", head)
        return data if len(body) >= (int(length[1]) if length else 0) else None
    if not body.endswith(b"0\r\n\r\n"):
        return None
    chunks, at = [], 0
    while size := re.compile(rb"([0-9a-fA-F]{1,8})[^\n]*\n").match(body, at):
        at = size.end() + int(size[1], 16) + 2
        chunks.append(body[size.end() : at - 2])
    return head + b"\r\n\r\n" + b"".join(chunks)
