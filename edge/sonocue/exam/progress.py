"""Is the probe getting any nearer to the view?"""

import math

GIVE_UP_S = 30.0
_NEARER_MM = 3.0
_MEMORY_S = 1.0  # one lucky frame is no progress


class Progress:
    def __init__(self) -> None:
        self._smoothed_mm: float | None = None
        self._lowest_mm = math.inf
        self._stalled_s = 0.0

    def has_stalled(self, remaining_mm: float | None, elapsed_s: float) -> bool:
        """Take the next frame, with None if it gave no distance."""
        self._stalled_s += elapsed_s
        if remaining_mm is not None:
            before = remaining_mm if self._smoothed_mm is None else self._smoothed_mm
            kept = math.exp(-elapsed_s / _MEMORY_S)
            self._smoothed_mm = kept * before + (1 - kept) * remaining_mm
            if self._smoothed_mm <= self._lowest_mm - _NEARER_MM:
                self._lowest_mm, self._stalled_s = self._smoothed_mm, 0.0
        return self._stalled_s >= GIVE_UP_S
