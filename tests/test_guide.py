import cv2
import numpy as np
import pytest

from sonocue.errors import InputError
from sonocue.geometry import to_matrix
from sonocue.phantom.expert import on_view
from sonocue.phantom.protocol import SIDES
from sonocue.phantom.subject import Subject

SUBJECT = Subject(0, "left")
SIZE_MM = SUBJECT.size_mm
TIMES = np.arange(90) / 30


def image(motion=(0, 0, 0, 0, 0, 0), t=0.0, subject=SUBJECT):
    """What the probe sees after a motion away from the CCA in short axis."""
    pose = subject.skin.pose(on_view(subject, "sax_cca", np.array([[0, 0, 0.5]]))[0])
    tremor = np.random.default_rng(round(1000 * t)).normal(0, 0.15, 6)
    return subject.render(pose @ to_matrix(motion + tremor), t)


def stream(guide, images, times=TIMES):
    guide.start(side="left", target="sax_cca")
    return [
        guide.step(frame, size_mm=SIZE_MM, t=t) for frame, t in zip(images, times, strict=False)
    ]


def test_live_frames_on_the_view_are_held_and_then_confirmed(guide):
    states = [now.state for now in stream(guide, (image(t=t) for t in TIMES))]
    assert states[:8] == ["hold"] * 8
    assert states[-1] == "arrived"


def test_an_artery_to_one_side_gives_a_slide_towards_it(guide):
    now = stream(guide, (image((9, 0, 0, 0, 0, 0), t) for t in TIMES[:10]))[-1]
    assert (now.state, now.cue.axis, now.cue.sign) == ("guiding", "slide", -1)


@pytest.mark.parametrize("loop", [1, 2, 5])
def test_repeated_images_never_arrive_and_soon_pause(guide, loop):
    states = [now.state for now in stream(guide, [image(t=t) for t in TIMES[:loop]] * 90)]
    assert "arrived" not in states
    assert set(states[loop + 11 :]) == {"paused"}


def test_a_frozen_picture_with_a_grabbers_noise_is_still_frozen(guide):
    still, rng = image().clip(1, 254), np.random.default_rng(0)
    noisy = ((still + rng.integers(-1, 2, still.shape)).astype(np.uint8) for _ in TIMES)
    assert {now.state for now in stream(guide, noisy)[11:]} == {"paused"}


def test_a_slow_scanner_repeated_into_fast_video_still_arrives(guide):
    frames = [frame for t in np.arange(45) / 15 for frame in [image(t=t)] * 4]
    states = [now.state for now in stream(guide, frames, np.arange(180) / 60)]
    assert "paused" not in states
    assert states[-1] == "arrived"


def test_a_new_target_does_not_inherit_the_last_ones_advice(guide):
    assert stream(guide, (image(t=t) for t in TIMES))[-1].state == "arrived"
    guide.start(side="left", target="lax_ica")
    assert guide.step(image(t=TIMES[-1]), SIZE_MM, TIMES[-1] + 0.02).state != "arrived"


def test_a_gap_in_the_video_starts_the_confirmation_again(guide):
    assert stream(guide, (image(t=t) for t in TIMES))[-1].state == "arrived"
    assert guide.step(image(t=9), SIZE_MM, 9).state == "hold"


def test_a_probe_in_the_air_gets_no_direction(guide):
    lifted = stream(guide, (image((0, 0, -15, 0, 0, 0), t) for t in TIMES[:20]))
    assert {now.state for now in lifted} == {"no_contact"}


def desktop(rng):
    screen = np.full((480, 640), 70, np.uint8)
    for left, top in rng.integers(0, 300, (3, 2)).tolist():
        screen[top : top + 170, left : left + 300] = 240
        screen[top : top + 20, left : left + 300] = 30
        for row in range(top + 40, top + 170, 20):
            cv2.putText(screen, "File  Edit  View  Help", (left + 8, row), 0, 0.5, 0)
    return screen


@pytest.mark.parametrize("kind", ["noise", "bars", "ramp", "desktop"])
def test_what_is_not_a_neck_gets_no_direction(guide, kind):
    rng = np.random.default_rng(0)
    picture = {
        "noise": lambda: rng.integers(0, 256, (128, 128)),
        "bars": lambda: (
            np.repeat([235, 210, 170, 145, 105, 80, 40, 16], 16) + rng.integers(0, 4, (128, 128))
        ),
        "ramp": lambda: np.arange(128)[:, None] + rng.integers(0, 30, (128, 128)),
        "desktop": lambda: desktop(rng),
    }[kind]
    frames = [picture().astype(np.uint8) for _ in range(30)]
    assert {now.state for now in stream(guide, frames)} <= {"lost", "no_contact", "paused"}
    seen = guide.assess(frames[0], SIZE_MM, side="left", target="sax_cca")
    assert (seen.recognised, seen.motion) == (False, None)


@pytest.mark.parametrize("side", SIDES)
def test_a_still_gives_its_view_and_the_motion_to_the_target(guide, side):
    subject = Subject(1, side)
    seen = guide.assess(image(subject=subject), subject.size_mm, side=side, target="lax_cca")
    assert seen.recognised
    assert max(seen.views, key=seen.views.get) == "sax_cca"
    assert sum(seen.views.values()) == pytest.approx(1, abs=1e-3)
    assert 60 < seen.motion[5] < 110  # the same quarter turn on both sides


def test_there_is_no_default_side(guide):
    assert guide.step(image(), SIZE_MM, 0).state == "idle"
    guide.start(side="left", target="sax_cca")
    with pytest.raises(InputError, match="right, left"):
        guide.start(side="up", target="sax_cca")
    assert guide.step(image(), SIZE_MM, 0).state == "idle"


@pytest.mark.parametrize(
    ("frame", "size_mm", "t", "cause"),
    [
        (np.zeros((64, 64, 3), np.uint8), (38, 40), 0, "2-D uint8"),
        (np.zeros((64, 64)), (38, 40), 0, "2-D uint8"),
        (np.zeros((0, 64), np.uint8), (38, 40), 0, "pixels"),
        (np.zeros((64, 64), np.uint8), (3.8, 4.0), 0, "millimetres"),
        (np.zeros((64, 64), np.uint8), (38, np.nan), 0, "millimetres"),
        (np.zeros((64, 64), np.uint8), 38, 0, "width, depth"),
        (np.zeros((64, 64), np.uint8), (38, 40), np.nan, "seconds"),
    ],
)
def test_bad_input_is_refused_with_its_cause(guide, frame, size_mm, t, cause):
    with pytest.raises(InputError, match=cause):
        guide.step(frame, size_mm, t)
