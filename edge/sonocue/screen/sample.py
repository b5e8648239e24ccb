"""A few seconds of one screen, boiled down to what kept still and what moved."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sonocue.arrays import Image
from sonocue.capture.frame import Frame
from sonocue.screen.box import Size
from sonocue.screen.decode import DamagedFrameError, Screen
from sonocue.screen.shrink import shrink
from sonocue.screen.signal import no_signal

SAMPLE_S = 3.0
_MOST_SCREENS = 12
_STEADY = 32  # grey levels, from least to most: compression makes the edges of text shimmer


def thinned(frames: Iterable[Frame], seconds: float = SAMPLE_S) -> Iterator[Image]:
    """Grey screens spread over the first seconds, less any that are damaged or have no signal."""
    began, due, size = None, 0.0, None
    for frame in frames:
        began = frame.t if began is None else began
        if frame.t - began >= seconds:
            return
        if frame.t - began >= due:
            with suppress(DamagedFrameError):
                screen = Screen(frame)
                due += seconds / _MOST_SCREENS
                if size in (None, screen.size) and not no_signal(screen.colour(screen.whole)):
                    size = screen.size
                    yield screen.grey(screen.whole)


@dataclass(frozen=True, repr=False)
class Sample:
    """Whole grey screens, which are never stored."""

    typical: Image
    brightest: Image
    swing: Image

    @classmethod
    def of(cls, screens: list[Image]) -> Sample:
        ordered = list(screens)
        for last in range(len(ordered) - 1, 0, -1):  # sorts each pixel, far faster than np.sort
            for n in range(last):
                one, other = ordered[n : n + 2]
                ordered[n : n + 2] = np.minimum(one, other), np.maximum(one, other)
        return cls(ordered[len(ordered) // 2], ordered[-1], ordered[-1] - ordered[0])

    @property
    def size(self) -> Size:
        return self.typical.shape[1], self.typical.shape[0]

    @property
    def steady(self) -> NDArray[np.bool_]:
        return self.swing <= _STEADY

    @property
    def black(self) -> int:
        return int(shrink(self.brightest - self.swing, 4).min())
