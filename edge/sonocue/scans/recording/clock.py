"""Another machine's time stamps, on our clock."""

import numpy as np
from scipy.ndimage import grey_opening

from sonocue.arrays import Floats, Ints

_WINDOW_S = 10.0
_LATEST_S = 5.0


def on_our_clock(stamps_s: Floats, arrivals_s: Floats) -> tuple[Floats, Ints]:
    """Rising times, and which of the messages they belong to.

    A network only ever adds delay, so the floor of `arrival - stamp` is the offset between the
    clocks. An opening finds that floor, and follows both drift and a clock that is set. The least
    delay stays in it, and is made up for with the video's lag.
    """
    times_s, steps_s = arrivals_s, np.diff(stamps_s)
    if len(steps_s) and (step_s := np.median(steps_s)) > 1e-4:  # some senders stamp nothing
        window = min(max(round(_WINDOW_S / step_s), 1), 2 * len(stamps_s))
        times_s = stamps_s + grey_opening(arrivals_s - stamps_s, size=window | 1)
    kept = np.flatnonzero(arrivals_s - times_s < _LATEST_S)
    kept = kept[np.diff(np.maximum.accumulate(times_s[kept]), prepend=-np.inf) > 0]
    return times_s[kept], kept
