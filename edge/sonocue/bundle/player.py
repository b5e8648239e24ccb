"""Plays clips to the real guide, for the self-test and for the training that chooses them."""

from itertools import count

import numpy as np

from sonocue.arrays import Floats, Image
from sonocue.bundle.archive import Bundle
from sonocue.bundle.clips import PosedClip
from sonocue.geometry import COMMON_SCALE
from sonocue.guidance.cues import Cue
from sonocue.guide import Guide

_FRAME_S = 0.2  # slow enough for a cue by the second frame
_CLIP_S = 10.0
_SLACK_MM = 1.0  # nearer than this on an axis, neither way is wrong


class Player:
    def __init__(self, bundle: Bundle) -> None:
        self.bundle, self._guide, self._starts_s = bundle, Guide(bundle), count(0.0, _CLIP_S)
        self._size_mm = bundle.manifest.canvas.width_mm, bundle.manifest.canvas.depth_mm

    def planned_mm(self, clip: PosedClip, canvases: Image | None = None) -> Floats:
        """Each frame's motion, with turns counted as shifts, and NaN where there is none."""
        motions = [
            self._guide.assess(canvas, self._size_mm, *self._aim(clip)).motion or (np.nan,) * 6
            for canvas in (clip.canvases if canvases is None else canvases)
        ]
        return np.asarray(np.array(motions) * COMMON_SCALE)

    def cues(self, clip: PosedClip) -> list[Cue]:
        start_s = next(self._starts_s)
        self._guide.start(*self._aim(clip))
        advice = [
            self._guide.step(canvas, self._size_mm, start_s + n * _FRAME_S)
            for n, canvas in enumerate(clip.canvases)
        ]
        return [each.cue for each in advice if each.cue]

    def _aim(self, clip: PosedClip) -> tuple[str, str]:
        protocol = self.bundle.manifest.protocol
        return protocol.sides[clip.side], protocol.labels[clip.target]


def is_against(cue: Cue, clip: PosedClip) -> bool:
    """A cue draws on earlier frames too, so it is wrong only if the whole clip says so."""
    return bool((cue.sign * clip.called_for_mm[:, cue.axis.component] < -_SLACK_MM).all())
