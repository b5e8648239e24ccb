"""The steps of a technician's test. A program can judge the link and the button, but not light."""

import statistics
import time
from collections.abc import Callable

from sonocue_collar.firmware.protocol import SHOWS
from sonocue_collar.link import Link
from sonocue_collar.status import CollarError

# Each cue at its middle size, and every other state.
TOUR = [(state, cue) for state, cue in SHOWS if cue is None or cue[2] == 2]

PRESS_WITHIN_S = 15.0

_FRAME_S = 1 / 30
_PATIENCE_S = 3.0
_TRIPS = 50


def round_trip_ms(link: Link) -> float:
    """The median time from `show` to its acknowledgement."""
    times_s = []
    for _ in range(_TRIPS):
        start_s = time.monotonic()
        _show(link, "idle", None)
        times_s.append(time.monotonic() - start_s)
    return 1000 * statistics.median(times_s)


def keep_showing(
    link: Link,
    state: str,
    cue: tuple[str, int, int] | None,
    seconds: float,
    done: Callable[[], bool] = lambda: False,
) -> bool:
    """Renew one thing as the guidance loop would. True if it was `done` before the time was up."""
    deadline_s = time.monotonic() + seconds
    while True:
        _show(link, state, cue)
        if done():
            return True
        if time.monotonic() >= deadline_s:
            return False
        time.sleep(_FRAME_S)


def pressed(link: Link, kind: str) -> bool:
    return keep_showing(link, "idle", None, PRESS_WITHIN_S, lambda: kind in link.presses())


def _show(link: Link, state: str, cue: tuple[str, int, int] | None) -> None:
    deadline_s = time.monotonic() + _PATIENCE_S
    while time.monotonic() < deadline_s:
        link.show(state, cue)
        if link.wait(0.5):
            return
        time.sleep(_FRAME_S)
    raise CollarError(f"The test stopped at `{state}`. {link.status.reason}")
