"""Does the anatomy lie as it should on the declared side?

A wrong side and a probe that is turned round each mirror the picture, and reverse cues unseen.
"""

import math
from collections import deque

import numpy as np

from sonocue.arrays import Image
from sonocue.encoder.examiner import Examiner

_LOOK_S = 0.19
_MEMORY_S = 1.5
_MOST_EVIDENCE = 4.0  # from one frame, in log odds
_AGREES = 16.0
_CONTRADICTS = -26.0


class MirrorCheck:
    def __init__(self, examiner: Examiner, side: int) -> None:
        self._examiner, self._side = examiner, side
        self._looks: deque[tuple[float, float]] = deque()

    def see(self, canvas: Image, t: float) -> bool | None:
        """Whether recent frames agree with the side. None if they cannot tell, as in long axis."""
        while self._looks and not 0 <= t - self._looks[0][0] <= _MEMORY_S:
            self._looks.popleft()
        if not self._looks or t - self._looks[-1][0] >= _LOOK_S:
            self._looks.append((t, self._evidence(canvas)))
        total = sum(evidence for _, evidence in self._looks)
        return True if total >= _AGREES else False if total <= _CONTRADICTS else None

    def _evidence(self, canvas: Image) -> float:
        """Against the likeliest single mistake. Two at once cancel, and cannot be seen."""
        facing = self._examiner.facing(canvas) + 1e-6
        declared, turned = facing[self._side]
        mistake = np.delete(facing[:, 0], self._side).max(initial=turned)
        return max(-_MOST_EVIDENCE, min(math.log(declared / mistake), _MOST_EVIDENCE))
