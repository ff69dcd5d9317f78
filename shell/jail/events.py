"""The one loop in which the supervisor hears of system calls, output and traffic."""

import os
import select
import time
from collections.abc import Callable

#: How long the machine's own first process may take over anything, on a host under heavy load.
PATIENCE_SECONDS = 30.0


class Events:
    def __init__(self) -> None:
        self.poll = select.epoll()
        self.handlers: dict[int, Callable[[], None]] = {}
        # When Firedrill is gone, this process ends, and the kernel ends all the others.
        self.poll.register(0, select.EPOLLHUP)
        self.handlers[0] = lambda: os._exit(0)

    def watch(self, descriptor: int, handler: Callable[[], None]) -> None:
        self.poll.register(descriptor, select.EPOLLIN)
        self.handlers[descriptor] = handler

    def forget(self, descriptor: int) -> None:
        if self.handlers.pop(descriptor, None):
            self.poll.unregister(descriptor)

    def turn(self, seconds: float) -> bool:
        """Handles what is ready within some time, and says whether anything was."""
        ready = [(own, self.handlers[own]) for own, _ in self.poll.poll(seconds)]
        for descriptor, handler in ready:
            # An earlier handler may have closed it, and another may have taken its number.
            if self.handlers.get(descriptor) is handler:
                handler()
        return bool(ready)

    def until(self, is_done: Callable[[], object], what: str) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not is_done():
            if time.monotonic() > deadline:
                raise TimeoutError(f"gave up waiting for {what}")
            self.turn(0.001)
