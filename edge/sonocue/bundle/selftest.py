"""Does this model, on this machine, give the cues that it should?"""

from collections import defaultdict

import numpy as np

from sonocue.arrays import Image
from sonocue.bundle.archive import Bundle
from sonocue.bundle.clips import PosedClip, unpack_clips
from sonocue.bundle.player import Player, is_against
from sonocue.errors import InputError
from sonocue.geometry import to_matrix
from sonocue.guidance.cues import Axis
from sonocue.planner.returning import Returning
from sonocue.tracked.policy import Glimpse, look_of, thumbnail_of
from sonocue.tracked.sensed import Sensed

_LEAST_COSINE = 0.98  # to a stored state: processors round int8 differently
_INDEX_SLACK = 0.005  # no model runs in that comparison, so only float rounding is allowed
_RECALL_TRIES, _LEAST_RECALL = 100, 0.8
_SHIFT_MM = 4.0
_LEAST_FOLLOWING = 2 / 3


def self_test(bundle: Bundle) -> dict[str, float]:
    """What was measured, or an InputError at the first check that fails."""
    if not bundle.clips:
        raise InputError(
            "The bundle has no self-test clips: add them with `sonocue train --clips-only`."
        )
    clips = unpack_clips(bundle.clips, bundle.manifest)
    _check_coverage(bundle, clips)
    cosine = _check_states(bundle, clips)
    _check_index(bundle, clips)
    player = Player(bundle)
    _check_plans(player, clips)
    cues = _check_cues(player, clips)
    following = _check_shifts(player, clips)
    _check_examiner(bundle, clips[0])
    _check_policy(bundle, clips)
    return {"clips": len(clips), "least_cosine": cosine, "cues": cues, "following": following}


def _check_coverage(bundle: Bundle, clips: list[PosedClip]) -> None:
    for side, name in enumerate(bundle.manifest.protocol.sides):
        tried = {clip.axis for clip in clips if clip.side == side}
        tried.update(bundle.manifest.thresholds.withheld)
        if untried := [axis for axis in Axis if axis not in tried]:
            raise InputError(
                f"The bundle has no self-test clip for {', '.join(untried)} on the {name} side: "
                "train it for longer, or on more scans."
            )


def _check_states(bundle: Bundle, clips: list[PosedClip]) -> float:
    cosines = [
        bundle.encoder.encode(canvas, clip.side).state @ state
        for clip in clips
        for canvas, state in zip(clip.canvases, clip.states, strict=True)
    ]
    if not (least := float(np.min(cosines))) >= _LEAST_COSINE:
        raise InputError(
            f"On {bundle.encoder.provider}, the bundle's encoder does not give the states stored "
            f"with its clips (cosine {least:.2f}): make the bundle afresh, or try another provider."
        )
    return round(least, 4)


def _check_index(bundle: Bundle, clips: list[PosedClip]) -> None:
    """The clips tie the encoder to their states, and this ties those states to the index."""
    for clip in clips:
        atlas = bundle.atlases[clip.side]
        if not (
            clip.states.shape[1] == atlas.index.ndim
            and 0 <= clip.anchors.min() <= clip.anchors.max() < len(atlas.index)
            and np.allclose(
                np.vecdot(atlas.states(clip.anchors), clip.states), clip.cosines, 0, _INDEX_SLACK
            )
            and clip.cosines.min() >= bundle.manifest.thresholds.recognised
        ):
            raise InputError(
                "The bundle's index was built by another encoder: make the bundle afresh with "
                "`sonocue train`, and do not mix the members of two."
            )
    for atlas in bundle.atlases:
        states = atlas.states(np.linspace(0, len(atlas.index) - 1, _RECALL_TRIES, dtype=int))
        if np.mean([atlas.similarity(state) > 0.99 for state in states]) < _LEAST_RECALL:
            raise InputError("The bundle's index cannot find its own states: make it afresh.")


def _check_plans(player: Player, clips: list[PosedClip]) -> None:
    for clip in clips:
        agreement = (player.planned_mm(clip) * clip.called_for_mm)[:, clip.axis.component]
        if np.isnan(agreement).any():
            raise InputError("The bundle does not recognise its own clips: make it afresh.")
        if not (agreement > 0).all():
            raise _mirrored(player, clip, clip.axis)


def _check_cues(player: Player, clips: list[PosedClip]) -> int:
    given = [(clip, cue) for clip in clips for cue in player.cues(clip)]
    for clip, cue in given:
        if is_against(cue, clip):
            raise _mirrored(player, clip, cue.axis)
    if {clip.side for clip, _ in given} != {clip.side for clip in clips}:
        raise InputError("The bundle gives no cue for its own clips: make it afresh.")
    return len(given)


def _check_shifts(player: Player, clips: list[PosedClip]) -> float:
    """The box's own check, which uses no stored pose or state.

    Columns run along -x. So with the tissue further left in the image, more of a +x slide is due.
    """
    manifest, shares = player.bundle.manifest, []
    columns = max(round(_SHIFT_MM / manifest.canvas.pixel_mm), 1)
    for side, name in enumerate(manifest.protocol.sides):
        changes_mm = [
            player.planned_mm(clip, _shifted(clip.canvases, -columns))
            - player.planned_mm(clip, _shifted(clip.canvases, columns))
            for clip in clips
            if clip.side == side
        ]
        shares.append(float(np.mean(np.array(changes_mm)[..., Axis.SLIDE.component] > 0)))
        if shares[-1] < _LEAST_FOLLOWING:
            raise InputError(
                f"On the {name} side, the bundle's slide follows only {shares[-1]:.0%} of images "
                "that the box shifts sideways: check that its scans had the marker on the left "
                "and +x towards it."
            )
    return round(min(shares), 4)


def _check_examiner(bundle: Bundle, clip: PosedClip) -> None:
    if examiner := bundle.examiner:
        returning = Returning(examiner, clip.canvases[0], clip.states[0], clip.side)
        way_back = returning.votes(clip.canvases[-1], clip.states[-1])
        if not all(np.isfinite(x).all() for x in (examiner.facing(clip.canvases[0]), *way_back)):
            raise InputError("The bundle's examiner does not give numbers: train it afresh.")


def _check_policy(bundle: Bundle, clips: list[PosedClip]) -> None:
    """It was trained apart from the atlas, so its signs are checked apart too."""
    if (policy := bundle.policy) is None:
        return
    views, right = bundle.manifest.protocol.labels, defaultdict[Axis, list[bool]](list)
    if not (set(policy.terms.tasks.values()) <= set(views[:-1]) <= set(policy.tasks)):
        raise InputError("The bundle's policy is for other views: train it afresh.")
    for clip in (clip for clip in clips if clip.axis not in (Axis.FAN, Axis.ROCK)):
        poses, component = to_matrix(clip.poses), clip.axis.component
        looks = (look_of(bundle.encoder.encode(canvas, clip.side)) for canvas in clip.canvases)
        history = [
            Glimpse(look, thumbnail_of(None), at) for look, at in zip(looks, poses, strict=True)
        ]
        sensed = Sensed(poses[-1], poses[-1], 0.0)
        answer = policy.update(history, poses[0], sensed, clip.side, views[clip.target])
        planned = np.array([answer.remaining, answer.steps[-1]])[:, component]
        right[clip.axis].append(bool((planned * clip.called_for_mm[-1, component] > 0).all()))
    for axis, tries in right.items():
        if np.mean(tries) < _LEAST_FOLLOWING:
            raise InputError(
                f"The bundle's policy has the {axis} right on only {np.mean(tries):.0%} of its "
                "clips: check its scans' probe frame, or train it for longer."
            )


def _shifted(canvases: Image, columns: int) -> Image:
    """To the right. A reflection fills the gap, since a black band would be a clue of its own."""
    margin, width = abs(columns), canvases.shape[-1]
    padded = np.pad(canvases, ((0, 0), (0, 0), (margin, margin)), "reflect")
    return np.ascontiguousarray(padded[..., margin - columns : margin - columns + width])


def _mirrored(player: Player, clip: PosedClip, axis: Axis) -> InputError:
    side = player.bundle.manifest.protocol.sides[clip.side]
    return InputError(
        f"The bundle's cues are mirrored: on the {side} side, {axis} goes against its clips' "
        "recorded poses. Check the scans' probe frame, and train again."
    )
