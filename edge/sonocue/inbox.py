"""What the operator has asked for since the loop last looked."""

from queue import SimpleQueue

from sonocue.exam.events import Request, Word
from sonocue_collar.link import Link

_PRESSES = {"short": Word(do="next"), "long": Word(do="repeat")}


class Inbox:
    def __init__(self, link: Link | None) -> None:
        self._link = link
        self._asked: SimpleQueue[Request] = SimpleQueue()

    def ask(self, request: Request) -> None:
        """From any thread."""
        self._asked.put(request)

    def asked(self) -> list[Request]:
        return [self._asked.get() for _ in range(self._asked.qsize())]

    def pressed(self) -> list[Request]:
        """Call it on every turn of the loop, so that an old press never acts later."""
        return [_PRESSES[press] for press in self._link.presses()] if self._link else []
