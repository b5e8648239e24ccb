"""The self-test's clips: a few tracked frames each, and what the model made of them when built."""

import io
from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np

from sonocue.arrays import Floats, Image, Ints
from sonocue.bundle.manifest import Manifest
from sonocue.errors import InputError, one_line
from sonocue.geometry import COMMON_SCALE, motion_between, to_matrix
from sonocue.guidance.cues import Axis

CLIP_FRAMES = 3


@dataclass(frozen=True)
class PosedClip:
    """Each array has a row for each frame. No expected cue is stored: the poses imply it."""

    side: int
    target: int
    axis: Axis  # the one that this clip was drawn to try
    canvases: Image
    poses: Floats  # of the probe, as six numbers
    goals: Floats  # poses that show the target, in the same reference frame
    states: Floats
    anchors: Ints  # the atlas's nearest stored states
    cosines: Floats  # to those

    @property
    def called_for_mm(self) -> Floats:
        """The motion from each frame to the target, with turns counted as shifts."""
        motions = motion_between(to_matrix(self.poses), to_matrix(self.goals))
        return np.asarray(motions * COMMON_SCALE)


def pack_clips(clips: Sequence[PosedClip]) -> bytes:
    buffer = io.BytesIO()
    arrays = {f.name: np.array([getattr(c, f.name) for c in clips]) for f in fields(PosedClip)}
    np.savez(buffer, allow_pickle=False, **arrays)
    return buffer.getvalue()


def unpack_clips(packed: bytes, manifest: Manifest) -> list[PosedClip]:
    try:
        with np.load(io.BytesIO(packed), allow_pickle=False) as arrays:
            columns = [arrays[field.name] for field in fields(PosedClip)]
        clips = [
            PosedClip(int(side), int(target), Axis(axis), *frames)
            for side, target, axis, *frames in zip(*columns, strict=True)
        ]
        if not all(_fits(clip, manifest) for clip in clips):
            raise ValueError("they do not fit its manifest")
    except Exception as error:  # NumPy and zipfile raise many kinds
        raise InputError(
            f"The bundle's self-test clips are unreadable ({one_line(error)[:200]}): "
            "make them afresh with `sonocue train --clips-only`."
        ) from error
    return clips


def _fits(clip: PosedClip, manifest: Manifest) -> bool:
    numbers = clip.poses, clip.goals, clip.states, clip.cosines
    return (
        0 <= clip.side < len(manifest.protocol.sides)
        and 0 <= clip.target < len(manifest.protocol.views)
        and clip.canvases.shape == (CLIP_FRAMES, *manifest.canvas.shape)
        and clip.poses.shape == clip.goals.shape == (CLIP_FRAMES, 6)
        and clip.states.shape[:-1] == clip.anchors.shape == clip.cosines.shape == (CLIP_FRAMES,)
        and clip.canvases.dtype == np.uint8
        and clip.anchors.dtype.kind == "i"
        and all(array.dtype.kind == "f" and np.isfinite(array).all() for array in numbers)
    )
