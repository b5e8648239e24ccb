"""The demo model passes, and each way of spoiling it fails the check that is meant for it."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import onnx
import pytest

from sonocue.bundle.clips import pack_clips, unpack_clips
from sonocue.bundle.player import Player
from sonocue.bundle.selftest import self_test
from sonocue.errors import InputError
from sonocue.guidance.cues import Axis, Cue
from sonocue.guidance.moves import Move
from sonocue.planner.atlas import new_index

MIRROR = np.array([-1, 1, 1, 1, -1, -1])  # what a reflection in x does to a motion or a pose


@pytest.fixture(scope="module")
def clips(bundle):
    return unpack_clips(bundle.clips, bundle.manifest)


def with_atlas(bundle, side, **changes):
    atlases = list(bundle.atlases)
    atlases[side] = replace(atlases[side], **changes)
    return replace(bundle, atlases=tuple(atlases))


def with_motions(bundle, side, signs, plus=0):
    graph = bundle.atlases[side].graph
    motions = graph.motions * signs.astype(np.int16) + np.int16(plus)
    motions.flags.writeable = False  # as when mapped, or Numba would compile the search again
    return with_atlas(bundle, side, graph=graph._replace(motions=motions))


def test_the_demo_passes_with_both_signs_of_every_axis_on_both_sides(bundle, clips):
    assert self_test(bundle)["cues"] >= len(clips)
    tried = {(c.side, c.axis, np.sign(c.called_for_mm[0, c.axis.component])) for c in clips}
    assert tried == {(side, axis, sign) for side in (0, 1) for axis in Axis for sign in (1, -1)}


def test_the_demo_passes_with_more_noise_than_another_processor_adds(bundle):
    rng = np.random.default_rng(0)

    def encode(canvas, side):
        exact = bundle.encoder.encode(canvas, side)
        state = exact.state + 0.012 * rng.standard_normal(len(exact.state), np.float32)
        return replace(exact, state=state / np.linalg.norm(state))

    figures = self_test(replace(bundle, encoder=SimpleNamespace(encode=encode)))
    assert figures["least_cosine"] < 0.995


def test_no_clips_or_none_for_one_axis(bundle, clips):
    with pytest.raises(InputError, match="has no self-test clips"):
        self_test(replace(bundle, clips=None))
    others = [clip for clip in clips if (clip.side, clip.axis) != (1, Axis.FAN)]
    with pytest.raises(InputError, match="no self-test clip for fan on the left side"):
        self_test(replace(bundle, clips=pack_clips(others)))


def test_a_withheld_tilt_needs_no_clip_and_is_never_planned(bundle, clips):
    thresholds = bundle.manifest.thresholds.model_copy(update={"withheld": (Axis.FAN,)})
    wary = replace(bundle, manifest=bundle.manifest.model_copy(update={"thresholds": thresholds}))
    assert self_test(replace(wary, clips=pack_clips([c for c in clips if c.axis != Axis.FAN])))
    wary = with_motions(wary, 1, np.ones(6), plus=600 * np.eye(6)[Axis.FAN.component])

    def cued(bundle):
        player = Player(bundle)
        return {cue.axis for clip in clips if clip.side == 1 for cue in player.cues(clip)}

    assert Axis.FAN in cued(replace(wary, manifest=bundle.manifest))
    assert Axis.FAN not in cued(wary)


def test_a_policy_that_is_mirrored_or_unreadable(bundle):
    model = onnx.load_from_string(bundle.policy_model)
    (last,) = (node for node in model.graph.node if "steps" in node.output)
    last.output[0] = "right"
    model.graph.node.append(onnx.helper.make_node("Neg", ["right"], ["steps"]))
    with pytest.raises(InputError, match="policy has the slide right on only 0%"):
        self_test(replace(bundle, policy_model=model.SerializeToString()))
    with pytest.raises(InputError, match="policy is unreadable"):
        self_test(replace(bundle, policy_model=bundle.encoder.model))


def test_an_encoder_that_gives_other_states(bundle, clips):
    others = [replace(clips[0], states=clips[-1].states), *clips[1:]]
    with pytest.raises(InputError, match="does not give the states stored"):
        self_test(replace(bundle, clips=pack_clips(others)))


@pytest.mark.parametrize("kinship", [0.0, 0.97])
def test_an_index_built_by_another_encoder_however_alike(bundle, clips, kinship):
    """Only the rows that the clips name are stored, which is quicker."""
    own = [clip for clip in clips if clip.side == 1]
    states = bundle.atlases[1].states(np.concatenate([clip.anchors for clip in own]))
    rows = np.arange(len(states)).reshape(len(own), -1)
    own = [replace(clip, anchors=anchors) for clip, anchors in zip(own, rows, strict=True)]
    bundle = replace(bundle, clips=pack_clips(own + [clip for clip in clips if clip.side == 0]))
    others = kinship * states + np.sqrt(1 - kinship**2) * np.roll(states, 1, axis=1)
    with pytest.raises(InputError, match="index was built by another encoder"):
        self_test(with_atlas(bundle, 1, index=new_index(others)))


def test_an_index_that_cannot_find_its_own_states(bundle, monkeypatch):
    atlas = type(bundle.atlases[0])
    nearest = atlas.nearest
    monkeypatch.setattr(atlas, "nearest", lambda self, state, n: nearest(self, state[::-1] * 1, n))
    with pytest.raises(InputError, match="cannot find its own states"):
        self_test(bundle)


@pytest.mark.parametrize("side", [0, 1])
@pytest.mark.parametrize("axis", Axis)
def test_one_mirrored_axis_on_one_side(bundle, side, axis):
    signs = np.where(np.arange(6) == axis.component, -1, 1)
    words = f"cues are mirrored: on the {bundle.manifest.protocol.sides[side]} side, {axis} goes"
    with pytest.raises(InputError, match=words):
        self_test(with_motions(bundle, side, signs))


def test_a_right_plan_that_is_cued_the_wrong_way(bundle, monkeypatch):
    monkeypatch.setattr(Move, "cue", property(lambda move: Cue(move.axis, -move.sign, 1)))
    with pytest.raises(InputError, match="cues are mirrored"):
        self_test(bundle)


@pytest.mark.parametrize("side", [0, 1])
def test_a_bundle_mirrored_together_with_its_poses_fails_the_boxs_own_check(bundle, clips, side):
    mirrored = [
        replace(c, poses=c.poses * MIRROR, goals=c.goals * MIRROR) if c.side == side else c
        for c in clips
    ]
    with pytest.raises(InputError, match=f"{bundle.manifest.protocol.sides[side]} side.*sideways"):
        self_test(replace(with_motions(bundle, side, MIRROR), clips=pack_clips(mirrored)))


def test_an_examiner_that_gives_no_numbers(bundle, monkeypatch):
    monkeypatch.setattr(bundle.examiner, "facing", lambda _: np.full((2, 2), np.nan))
    with pytest.raises(InputError, match="examiner"):
        self_test(bundle)


@pytest.mark.parametrize(
    "change",
    [
        {"side": -1},
        {"target": 6},
        {"axis": "press"},
        {"poses": np.full((3, 6), np.nan)},
        {"anchors": np.zeros(3)},
        {"canvases": np.zeros((3, 8, 8), np.uint8)},
    ],
)
def test_clips_that_do_not_fit_the_bundle(bundle, clips, change):
    with pytest.raises(InputError, match="clips are unreadable"):
        unpack_clips(pack_clips([replace(clips[0], **change)]), bundle.manifest)
