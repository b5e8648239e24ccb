import json
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from pydantic import ValidationError

from sonocue.errors import InputError
from sonocue.evaluation.placement import trial, true_pose
from sonocue.geometry import motion_between, to_matrix
from sonocue.phantom.depth import aim, landmarks, placed, shipped_rules, true_depth_mm
from sonocue.phantom.protocol import SIDES, VIEWS
from sonocue.phantom.subject import Subject
from sonocue.tracked.detector import Detector
from sonocue.tracked.placement import Placer
from sonocue.tracked.rgbd import DepthFrame, Intrinsics
from sonocue.tracked.rules import SHIPPED_RULES, Rules

RULES = shipped_rules()

# A wall 400 mm away, where a pixel is a millimetre, and a rule for something that is not a neck.
LENS = Intrinsics(width=320, height=240, fx=400, fy=400, cx=160, cy=120)
FOREARM = Rules(
    version=1,
    landmarks={"elbow": {"title": "Elbow"}, "wrist": {"title": "Wrist"}},
    apart_mm=(100, 300),
    axis=("elbow", "wrist"),
    sides={"only": 1},
    tasks={"radial": {"between": {"elbow": 0.25, "wrist": 0.75}, "along_mm": -50}},
)
ENDS = {"elbow": (60, 120), "wrist": (260, 120)}
ROWS, COLUMNS = np.indices((240, 320))
FROM_TARGET = np.hypot(COLUMNS - 160, ROWS - 120)
WALL = np.full((240, 320), 400.0)


def on_wall(depth, pixels=ENDS, lens=LENS):
    return Placer(FOREARM, "only", "radial").pose(DepthFrame(depth, lens), pixels)


def flawless(skin, seed):
    lens = aim(skin, np.random.default_rng(seed), (320, 240))
    to_camera = np.linalg.inv(lens.camera_to_tracker)[:3]
    pixels = {name: lens.pixels(to_camera @ [*at, 1]) for name, at in landmarks(skin).items()}
    return DepthFrame(true_depth_mm(skin, lens), lens), pixels


def test_a_rule_for_any_anatomy_gives_its_pose_in_the_cameras_frame_or_the_trackers():
    expected = to_matrix(np.array([0, 0, 400, 0, 0, -90]))  # +y along the axis
    np.testing.assert_allclose(on_wall(WALL), expected, atol=1e-6)
    mount = to_matrix(np.array([300, -20, 70, 40, -80, 15]))
    changes = {"camera_to_tracker": mount.tolist(), "depth_unit_mm": 1000}
    in_metres = on_wall(WALL / 1000, lens=Intrinsics(**LENS.model_dump() | changes))
    np.testing.assert_allclose(in_metres, mount @ expected, atol=1e-6)


@pytest.mark.parametrize("side", SIDES)
@pytest.mark.parametrize("task", RULES.tasks)
def test_the_pose_is_the_same_wherever_the_camera_stands(side, task):
    number = list(RULES.tasks).index(task)
    skin = Subject(number, side).skin
    for seed in range(3):
        pose = Placer(RULES, side, task).pose(*flawless(skin, [number, seed]))
        miss = motion_between(true_pose(skin, task), pose)
        assert np.linalg.norm(miss[:3]) < 1
        assert np.linalg.norm(miss[3:]) < 1.5


@pytest.mark.parametrize("side", SIDES)
def test_on_both_sides_the_marker_is_to_the_right_in_short_axis_and_to_the_head_in_long(side):
    subject, rng = Subject(1, side), np.random.default_rng(0)
    for task, marker in (("sweep", [1, 0, 0]), ("sax_bulb", [1, 0, 0]), ("lax_ica", [0, 1, 0])):
        pose = placed(subject, task, rng)
        assert pose[:3, 0] @ marker > 0.9
        assert pose[2, 2] > 0.9


def test_with_noise_holes_and_click_error_it_is_within_5_mm_and_5_degrees_and_clear_of_the_jaw():
    assert list(RULES.tasks) == [*VIEWS, "sweep"]
    trials = [one for number in range(28) if (one := trial(0, "default", "test", number))]
    assert len(trials) >= 25
    assert np.median([one.position_mm for one in trials]) < 5
    assert np.median([one.orientation_deg for one in trials]) < 5
    assert all(one.clear_of_jaw and one.off_artery_mm < 18 for one in trials)


def test_the_phantoms_landmarks_do_not_give_the_artery_away():
    starts = np.array([true_pose(Subject(n, "right").skin, "sax_bulb")[:2, 3] for n in range(20)])
    assert (starts.std(axis=0) > 3).all()


@pytest.mark.parametrize("missing", [0, np.nan, np.inf])
def test_small_holes_at_the_target_and_a_landmark_are_bridged(missing):
    holes = (FROM_TARGET < 7) | (np.hypot(COLUMNS - 60, ROWS - 120) < 5)
    np.testing.assert_allclose(on_wall(np.where(holes, missing, WALL)), on_wall(WALL), atol=1e-6)


@pytest.mark.parametrize(
    ("depth", "said"),
    [
        (WALL * (FROM_TARGET > 12), "a hole or an edge"),
        (WALL * (FROM_TARGET > 60), "a hole or an edge"),
        (WALL + 100 * (ROWS > 124), "a hole or an edge"),
        (WALL - 7 * (ROWS > 120) * (FROM_TARGET < 50), "not smooth"),
        (WALL + np.random.default_rng(0).normal(0, 3.5, WALL.shape), "not smooth"),
        (WALL / np.clip(1 - 3 * (ROWS - 120) / 400, 0.2, 2), "edge-on"),
        (WALL + 100 * (COLUMNS < 60), "Elbow is on an edge"),
        (WALL * (COLUMNS < 200), "Wrist has no depth"),
        (WALL / 1000, "depth_unit_mm"),
        (WALL * 10, "depth_unit_mm"),
        (WALL * 2, "400 mm apart"),
        (WALL[:120, :160], "160x120, and the intrinsics are for 320x240"),
    ],
)
def test_a_surface_that_cannot_be_trusted_is_refused(depth, said):
    with pytest.raises(InputError, match=said):
        on_wall(depth)


@pytest.mark.parametrize("pixel", [(320, 120), (-1, 120), (np.nan, 120)])
def test_a_landmark_outside_the_picture_is_refused(pixel):
    with pytest.raises(InputError, match="Wrist is outside the 320x240 picture"):
        on_wall(WALL, ENDS | {"wrist": pixel})


@pytest.mark.parametrize("side", SIDES)
def test_the_wrong_side_and_swapped_landmarks_are_refused(side):
    frame, pixels = flawless(Subject(0, side).skin, 0)
    placer = Placer(RULES, side, "sax_cca")
    with pytest.raises(InputError, match="not those of the"):
        replace(placer, side=SIDES[SIDES.index(side) - 1]).pose(frame, pixels)
    swapped = {"larynx": pixels["sternal_notch"], "sternal_notch": pixels["larynx"]}
    with pytest.raises(InputError, match="not those of the"):
        placer.pose(frame, pixels | swapped)


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"version": 2}, "version"),
        ({"tasks": {"a": {"between": {"larynx": 0.9}}}}, "add up to 1"),
        ({"tasks": {"a": {"between": {"chin": 1}}}}, "'chin' is not one of the landmarks"),
        ({"beside": "larynx"}, "must be different"),
    ],
)
def test_rules_that_make_no_sense_are_refused(change, said):
    with pytest.raises(ValidationError, match=said):
        Rules.model_validate(json.loads(SHIPPED_RULES.read_text()) | change)


def test_the_detector_maps_what_its_networks_find_back_into_the_picture():
    """The real weights cannot be shipped, so these networks find a person made of three spots."""

    def spot(pixels, channel):
        return np.argwhere(pixels[..., channel] > 0.5).mean(axis=0)[::-1]

    def find(pixels):
        bodies, logits = np.zeros((2254, 6, 2)), np.full(2254, -9.0)
        anchor = 28 * 28 * 2 + (14 * 3 + 5) * 2  # row 3 and column 5 of the second grid
        bodies[anchor, 2:4] = np.array([spot(pixels, 0), spot(pixels, 1)]) - [5.5 * 16, 3.5 * 16]
        logits[anchor] = 9
        return [bodies.ravel(), logits]

    def locate(pixels):
        np.testing.assert_allclose(spot(pixels, 1), [128, 128 - 128 / 1.25], atol=3)  # upright
        points = np.tile([*spot(pixels, 2), 0, 9, 9], (39, 1))
        points[7, 3] = -9  # the left ear is hidden
        return [points.ravel(), np.ones(1)]

    picture = np.zeros((240, 320, 3), np.uint8)
    for channel, at in {2: (100, 150), 1: (200, 90), 0: (190, 140)}.items():
        picture[np.hypot(COLUMNS - at[0], ROWS - at[1]) < 6, channel] = 255
    detector = Detector(find, locate)
    assert detector.propose(picture, RULES, "right")["jaw_angle"] == pytest.approx((190, 140), 0.01)
    assert list(detector.propose(picture, RULES, "left")) == ["larynx", "sternal_notch"]
    nobody = Detector(lambda _: [np.zeros(2254 * 12), np.full(2254, -9.0)], locate)
    assert nobody.propose(picture, RULES, "right") == {}


@pytest.mark.parametrize("member", ["face_detector.tflite", "pose_detector.tflite"])
def test_a_file_that_is_not_the_pose_model_is_refused(tmp_path, member):
    with zipfile.ZipFile(tmp_path / "model.task", "w") as task:
        task.writestr(member, b"not a network")
    with pytest.raises(InputError, match="not MediaPipe's pose landmarker"):
        Detector.open(tmp_path / "model.task")
