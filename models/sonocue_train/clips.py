"""Choose a bundle's self-test clips.

Any model is right somewhere, so clips picked for being right would prove nothing. Candidates are
drawn by pose alone, and the clearest are kept only if the model gets most of the draw right.
"""

from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from rich.progress import Progress

from sonocue.arrays import Ints
from sonocue.bundle.archive import Bundle
from sonocue.bundle.clips import CLIP_FRAMES, PosedClip, pack_clips
from sonocue.bundle.player import Player, is_against
from sonocue.geometry import COMMON_SCALE, to_matrix, to_motion
from sonocue.guidance.cues import Axis
from sonocue_train.frames import Frames

_CALLED_FOR_MM = 2.0  # or 6 degrees, on every frame of a candidate
_DRAWN, _FEWEST, _KEPT = 40, 5, 2  # for each side, axis and sign
_MAJORITY = 2 / 3
_CLEAR_MM = 0.5  # another processor's rounding must not turn a kept clip's sign
_GREYS = 0b11111100  # the lowest bits are noise, and would take two fifths of the space


def with_clips(
    bundle: Bundle,
    frames: Frames,
    unseen: Ints,
    progress: Progress,
    withheld: tuple[Axis, ...] = (),
) -> tuple[Bundle, list[str]]:
    """The bundle with clips from the rows `unseen`, and why any side and axis has none.

    A view can be reached with no tilt, so one that has no clip is withheld and leaves no gap.
    """
    bundle = _withholding(bundle, withheld)
    player, sides = Player(bundle), bundle.manifest.protocol.sides
    kept, gaps = [], []
    trials = [(side, axis) for axis in Axis if axis not in withheld for side in range(len(sides))]
    for side, axis in progress.track(trials, description="Choosing self-test clips"):
        rows = unseen[frames.side[unseen] == side]
        draws = [_draw(bundle, frames, rows, axis, sign) for sign in (1, -1)]
        try:
            kept += _clearest(player, [draw for draw in draws if len(draw) >= _FEWEST])
        except _NoClipError as error:
            if axis is Axis.FAN or axis is Axis.ROCK:  # afresh, since other clips' cues may change
                return with_clips(bundle, frames, unseen, progress, (*withheld, axis))
            gaps.append(f"{axis} on the {sides[side]} side: {error}")
    return replace(bundle, clips=pack_clips(kept) if kept else None), gaps


class _NoClipError(Exception):
    pass


def _withholding(bundle: Bundle, axes: tuple[Axis, ...]) -> Bundle:
    thresholds = bundle.manifest.thresholds.model_copy(update={"withheld": axes})
    return replace(bundle, manifest=bundle.manifest.model_copy(update={"thresholds": thresholds}))


def _draw(bundle: Bundle, frames: Frames, rows: Ints, axis: Axis, sign: int) -> list[PosedClip]:
    if len(rows) < CLIP_FRAMES:
        return []
    runs = sliding_window_view(rows, CLIP_FRAMES)
    runs = runs[frames.scan[runs[:, 0]] == frames.scan[runs[:, -1]]]
    called_mm = sign * frames.goals[runs, :, axis.component] * COMMON_SCALE[axis.component]
    candidates = np.argwhere((called_mm >= _CALLED_FOR_MM).all(axis=1))
    drawn = np.random.default_rng(0).permutation(candidates)[:_DRAWN]
    return [_clip(bundle, frames, runs[run], int(target), axis) for run, target in drawn]


def _clip(bundle: Bundle, frames: Frames, rows: Ints, target: int, axis: Axis) -> PosedClip:
    side, canvases = int(frames.side[rows[0]]), frames.canvases[rows] & np.uint8(_GREYS)
    atlas, poses = bundle.atlases[side], frames.poses[rows]
    states = np.stack([bundle.encoder.encode(canvas, side).state for canvas in canvases])
    anchors = np.concatenate([atlas.nearest(state, 1)[0] for state in states])
    goals = poses @ to_matrix(frames.goals[rows, target])
    cosines = np.vecdot(atlas.states(anchors), states)
    return PosedClip(
        side, target, axis, canvases, to_motion(poses), to_motion(goals), states, anchors, cosines
    )


def _clearest(player: Player, draws: list[list[PosedClip]]) -> list[PosedClip]:
    """One sign that fails leaves the whole axis with no clip, or a box could not tell."""
    if not draws:
        raise _NoClipError("too few held-out frames call for it")
    kept = []
    for draw in draws:
        component = draw[0].axis.component
        rightward_mm = np.array([player.planned_mm(c) * np.sign(c.called_for_mm) for c in draw])
        if (right := np.mean(rightward_mm[..., component] > 0)) < _MAJORITY:
            raise _NoClipError(f"one way, the model is right on {right:.0%} of held-out frames")
        margins_mm = np.nan_to_num(rightward_mm[..., component]).min(axis=1)
        # Where the plan is wrong on another axis, a near tie could decide which one is cued.
        errors_mm = np.nan_to_num(-rightward_mm).clip(0).max(axis=(1, 2))
        ranked = np.lexsort((-margins_mm, errors_mm > _CLEAR_MM))
        clear = [draw[n] for n in ranked if margins_mm[n] > _CLEAR_MM and _cued(player, draw[n])]
        if not clear:
            raise _NoClipError("one way, no held-out clip is clearly right throughout")
        kept += clear[:_KEPT]
    return kept


def _cued(player: Player, clip: PosedClip) -> bool:
    cues = player.cues(clip)
    return bool(cues) and not any(is_against(cue, clip) for cue in cues)
