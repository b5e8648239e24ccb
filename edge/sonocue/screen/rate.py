"""How many new images come each second, however many frames carry them."""

from collections import deque

from sonocue.arrays import Image
from sonocue.screen.repeats import Repeats
from sonocue.screen.shrink import shrink

_WINDOW_S = 2.0
_ROWS = 48  # at least; averaging down to about this many takes out a grabber's noise


class ImageRate:
    def __init__(self) -> None:
        self._repeats, self._shape = Repeats(1), (0, 0)
        self._times: deque[float] = deque(maxlen=256)

    def note(self, image: Image, t: float) -> bool:
        """Whether this image is new."""
        small = image
        while len(small) >= 2 * _ROWS:
            small = shrink(small, 2)
        if small.shape != self._shape:
            self._repeats, self._shape = Repeats(1), small.shape
        if new := not self._repeats.is_repeat(small):
            self._times.append(t)
        return new

    def per_s(self, now: float) -> float:
        while self._times and self._times[0] <= now - _WINDOW_S:
            self._times.popleft()
        span_s = now - self._times[0] if self._times else 0.0
        return (len(self._times) - 1) / span_s if span_s > 0 else 0.0
