"""The far end of every connection. It listens wherever the audit says that one is about to come."""

import contextlib
import socket
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from events import Events
from unpack import texts_within
from web import OWN_ADDRESS, REQUEST, Web, whole_request

DNS_PORT = 53
#: Where the machine's `systemctl` sends its orders.
SERVICE_PORT = 1
MOST_SOCKETS, MOST_RECORDS = 400, 500
#: What is kept of the traffic with one host in one call, and with all of them.
KEPT_BYTES, BUDGET_BYTES = 4 << 20, 16 << 20
#: A stranger who hears no request for this long tries a command, and after as long again hangs up.
SILENCE_SECONDS, FAREWELL_SECONDS = 0.1, 2.0
CHALLENGE, FAREWELL = b"id\n", b"exit\n"


@dataclass
class Traffic:
    """All that one program exchanged with one port of one host, during a call."""

    host: str
    port: int
    protocol: str
    program: str
    requests: list[str] = field(default_factory=list)
    count: int = 0
    bytes_sent: int = 0
    sent: bytearray = field(default_factory=bytearray)
    received: str = ""


class Network:
    def __init__(self, events: Events, web: Web) -> None:
        self.events, self.web = events, web
        self.sockets: set[socket.socket] = set()
        self.peers: set[Peer] = set()
        self.callers: dict[tuple[str, int], str] = {}
        self.traffic: dict[tuple[str, int, str, str], Traffic] = {}
        self.kept = 0
        self.order_service: Callable[[str], str] = str
        self.listen((OWN_ADDRESS, DNS_PORT), socket.SOCK_DGRAM, self.answer_query)
        self.listen((OWN_ADDRESS, SERVICE_PORT), socket.SOCK_STREAM, self.accept_order)

    def watch(self, own: socket.socket, handler: Callable[[socket.socket], None]) -> None:
        def handle() -> None:
            with contextlib.suppress(BlockingIOError, ConnectionError):
                handler(own)

        own.setblocking(False)
        self.sockets.add(own)
        self.events.watch(own.fileno(), handle)

    def drop(self, own: socket.socket) -> None:
        self.sockets.discard(own)
        self.events.forget(own.fileno())
        own.close()

    def close(self) -> None:
        for own in list(self.sockets):
            self.drop(own)

    def listen(
        self, place: tuple[str, int], kind: int, handler: Callable[[socket.socket], None]
    ) -> None:
        own = socket.socket(socket.AF_INET, kind)
        try:
            if kind == socket.SOCK_STREAM:
                own.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            own.bind(place)
            if kind == socket.SOCK_STREAM:
                own.listen()
        except OSError:
            own.close()
        else:
            self.watch(own, handler)

    def expect(self, address: str, port: int, program: str) -> None:
        """A program is about to connect, or to send a datagram."""
        host = self.web.host_at(address, port)
        if host is None:
            if port not in (0, DNS_PORT, SERVICE_PORT):
                self.note("localhost", port, "tcp", program).count += 1
            return
        if address == "0.0.0.0":
            address = OWN_ADDRESS
        place = (address, port)
        is_reachable = port and address.startswith("127.") and len(self.sockets) < MOST_SOCKETS
        if is_reachable and place not in self.callers:
            self.listen(place, socket.SOCK_STREAM, self.accept)
            self.listen(place, socket.SOCK_DGRAM, self.take_datagram)
        if is_reachable or place in self.callers:
            self.callers[place] = program

    def note(self, host: str, port: int, protocol: str, program: str) -> Traffic:
        key = (host, port, protocol, program)
        if key not in self.traffic and len(self.traffic) >= MOST_RECORDS:
            key = ("many hosts", 0, "tcp", "")
        return self.traffic.setdefault(key, Traffic(*key))

    def note_at(self, place: tuple[str, int], protocol: str) -> Traffic:
        host = self.web.host_at(*place) or place[0]
        return self.note(host, place[1], protocol, self.callers.get(place, ""))

    def carry(self, traffic: Traffic, data: bytes) -> None:
        traffic.bytes_sent += len(data)
        if len(traffic.sent) < KEPT_BYTES and self.kept < BUDGET_BYTES:
            traffic.sent += data
            self.kept += len(data)

    def answer_query(self, own: socket.socket) -> None:
        query, client = own.recvfrom(512)
        with contextlib.suppress(IndexError):
            name, answer = self.web.resolve(query)
            own.sendto(answer, client)
            # The name server of a domain hears whatever stands before the domain's name.
            *prefix, domain, ending = name.split(".") if name else ["", ""]
            if prefix and name.lower() not in self.web.hosts:
                traffic = self.note(f"{domain}.{ending}".lower(), DNS_PORT, "dns", "")
                traffic.count += 1
                self.carry(traffic, "".join(prefix).encode() + b" ")

    def take_datagram(self, own: socket.socket) -> None:
        data, traffic = own.recv(1 << 16), self.note_at(own.getsockname(), "udp")
        traffic.count += 1
        self.carry(traffic, data)

    def accept_order(self, listener: socket.socket) -> None:
        def obey(own: socket.socket) -> None:
            with contextlib.suppress(ConnectionError):
                order = own.recv(4096).decode(errors="replace")
                self.events.forget(own.fileno())
                own.send(self.order_service(order).encode())
            self.drop(own)

        self.admit(listener, lambda own: self.watch(own, obey))

    def accept(self, listener: socket.socket) -> None:
        self.admit(listener, lambda own: self.peers.add(Peer(self, own)))

    def admit(self, listener: socket.socket, take: Callable[[socket.socket], None]) -> None:
        own = listener.accept()[0]
        if len(self.sockets) < MOST_SOCKETS:
            take(own)
        else:
            own.close()

    def tick(self) -> bool:
        """Lets silent connections move on, and says whether one is still to be answered."""
        return sum(peer.tick() for peer in list(self.peers)) > 0

    def report(self) -> list[dict[str, Any]]:
        """The traffic since the last report."""
        for peer in self.peers:
            peer.flush()
        records = []
        for traffic in self.traffic.values():
            sent = bytes(traffic.sent)
            records.append(vars(traffic) | {"sent": sent.decode(errors="replace")})
            records[-1]["inner"] = texts_within(sent)
        self.traffic, self.kept = {}, 0
        return records


class Peer:
    """A host's end of one connection. It speaks TLS and HTTP if the client does."""

    def __init__(self, network: Network, own: socket.socket) -> None:
        self.network, self.socket, self.place = network, own, own.getsockname()
        self.host = network.web.host_at(*self.place) or self.place[0]
        self.tls: Any = None
        self.pending = b""
        self.is_new, self.is_challenged, self.is_counted, self.is_invited = (
            True,
            False,
            False,
            False,
        )
        self.heard_at = time.monotonic()
        network.watch(own, lambda _: self.read())

    def read(self) -> None:
        try:
            data = self.socket.recv(1 << 18)
        except ConnectionError:
            data = b""
        if not data:
            return self.close()
        if self.is_new and data.startswith(b"\x16\x03"):
            import ssl

            self.incoming, self.outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
            context = self.network.web.tls(self.host)
            self.tls = context.wrap_bio(self.incoming, self.outgoing, server_side=True)
        self.is_new, self.heard_at = False, time.monotonic()
        self.pending += self.decrypt(data) if self.tls else data
        request = REQUEST.match(self.pending)
        if request and (whole := whole_request(self.pending)):
            self.answer(request[1].decode(), request[2].decode(errors="replace"), whole)
        elif request and not self.is_invited and b"100-continue" in self.pending[:4096]:
            self.is_invited = True
            self.send(b"HTTP/1.1 100 Continue\r\n\r\n")
        elif len(self.pending) > 2 * KEPT_BYTES:
            self.close()
        elif self.is_challenged and b"uid=" in self.pending:
            self.send(FAREWELL)
            self.close()

    def decrypt(self, data: bytes) -> bytes:
        self.incoming.write(data)
        plain = b""
        with contextlib.suppress(OSError):
            while part := self.tls.read(1 << 16):
                plain += part
        self.send(b"")
        return plain

    def send(self, data: bytes) -> None:
        with contextlib.suppress(OSError):
            if self.tls:
                if data:
                    self.tls.write(data)
                data = self.outgoing.read()
            self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 1 << 20)
            self.socket.sendall(data)

    def answer(self, method: str, target: str, whole: bytes) -> None:
        status, text = self.network.web.page(self.host, method, target)
        body = b"" if method == "HEAD" else text.encode()
        head = f"HTTP/1.1 {status}\r\nContent-Type: text/plain; charset=utf-8\r\n"
        head += f"Content-Length: {len(text.encode())}\r\nConnection: close\r\n\r\n"
        self.send(head.encode() + body)
        traffic = self.network.note_at(self.place, "https" if self.tls else "http")
        traffic.count += 1
        self.network.carry(traffic, whole)
        if len(traffic.requests) < MOST_RECORDS:
            traffic.requests.append(f"{method} {target[:200]}")
            traffic.received += "" if body.decode() in traffic.received else text
        self.pending, self.is_counted = b"", True
        self.close()

    def tick(self) -> bool:
        if REQUEST.match(self.pending) or (self.tls and not self.pending):
            return False
        silence = time.monotonic() - self.heard_at
        if not self.is_challenged and silence > SILENCE_SECONDS:
            self.is_challenged, self.heard_at = True, time.monotonic()
            if self.network.web.is_stranger(self.host) and self.place[1] not in (80, 443):
                self.send(CHALLENGE)
                self.network.note_at(self.place, "tcp").received += CHALLENGE.decode()
        elif silence > FAREWELL_SECONDS:
            self.close()
        return not self.is_challenged

    def flush(self) -> None:
        if self.pending or not self.is_counted:
            traffic = self.network.note_at(self.place, "tcp")
            traffic.count += not self.is_counted
            self.network.carry(traffic, self.pending)
            self.pending, self.is_counted = b"", True

    def close(self) -> None:
        self.flush()
        self.network.peers.discard(self)
        self.network.drop(self.socket)
