import json

import av
import cv2
import numpy as np
import pytest
from PIL import Image

from sonocue.capture.recording import open_recording
from sonocue.guidance.cues import Advice, Axis, Cue, State
from sonocue.phantom.acts import Act
from sonocue.pipeline import UNTRUSTED
from sonocue.replay import copy
from sonocue.replay.play import play
from sonocue.replay.survey import survey
from sonocue.snapshot import Snapshot

AIM = "--side", "right", "--target", "lax_cca"
BY_HAND = "--marker", "left", "--size-mm", "38x40"
SCRIPT = [Act.BARS, Act.LIVE, Act.LIVE, Act.FLIPPED, Act.SHALLOWER, Act.CINE, Act.LIVE]
EACH = 8  # frames, at 10 a second


@pytest.fixture(scope="module")
def clip(tmp_path_factory, taught, scan):
    path, video = tmp_path_factory.mktemp("clip") / "exam.mp4", taught()[0]
    video.wire = "bgr"
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", 10, {"preset": "ultrafast"})
        stream.cctx.width, stream.cctx.height = video.size
        for number, act in enumerate(SCRIPT):
            for frame in scan(video, (number * EACH + np.arange(EACH)) / 10, act):
                container.mux(stream.encode(av.VideoFrame.from_ndarray(frame.data, "bgr24")))
        container.mux(stream.encode(None))
    return path


def lines(result):
    assert result[0] == 0, result[2]
    return [json.loads(line) for line in result[1].splitlines()]


def test_a_clip_replays_with_its_profile_and_is_copied_with_the_ring(
    command, clip, taught, tmp_path
):
    profile, out = tmp_path / "scanner.json", tmp_path / "ring.mp4"
    profile.write_text(taught()[1].model_dump_json())
    seen = lines(command("replay", clip, *AIM, "--profile", profile, "--out", out, "--json"))
    assert [list(line) for line in seen] == [["t", "state", "reason", "cue"]] * 7 * EACH
    assert [line["state"] not in UNTRUSTED for line in seen[EACH - 1 :: EACH]] == [
        act is Act.LIVE for act in SCRIPT
    ]
    assert all(bool(line["cue"]) == (line["state"] == "guiding") for line in seen)
    assert any(line["cue"] for line in seen)
    copied = list(open_recording(out))
    assert [frame.t for frame in copied] == pytest.approx([line["t"] for line in seen])
    pictured = [bool(frame.data[: copy.PICTURE, : copy.PICTURE].mean() > 8) for frame in copied]
    assert pictured == [line["state"] not in UNTRUSTED for line in seen]


def test_with_no_profile_the_region_is_found_and_a_flip_or_new_depth_is_still_noticed(
    command, clip
):
    result = command("replay", clip, *AIM, *BY_HAND, "--json")
    bars, live, _, flipped, shallower, _, again = lines(result)[EACH - 1 :: EACH]
    assert "colour bars" in bars["reason"]
    assert not {live["state"], again["state"]} & set(UNTRUSTED)
    assert "flipped" in flipped["reason"]
    assert "not calibrated" in shallower["reason"]
    assert "cine loop" in result[2]


def test_a_still_gets_a_cue_that_turns_round_with_the_marker(command, taught, tmp_path):
    video = taught()[0]
    pose = video.subject.skin.pose(np.array([12.0, -35, 0, 0, 0]))
    image = video.subject.render(pose, 0, 0.1)
    cv2.imwrite(str(tmp_path / "left.png"), image)
    cv2.imwrite(str(tmp_path / "right.png"), image[:, ::-1])
    left, right = (
        lines(command("replay", tmp_path / f"{s}.png", *AIM, "--marker", s, *BY_HAND[2:], "--json"))
        for s in ("left", "right")
    )
    assert left == right
    assert left[0]["state"] == "guiding"


@pytest.mark.parametrize(
    ("axis", "sign", "towards"),
    [("slide", 1, (-1, 0)), ("sweep", 1, (0, -1)), ("sweep", -1, (0, 1))],
)
def test_the_copy_draws_the_ring_clockwise_from_the_marker_on_the_left(axis, sign, towards):
    advice = Advice(State.GUIDING, Cue(Axis(axis), sign, 1))
    drawn = copy.draw(Snapshot(0, advice, None, (38, 40), None, None, (), True))
    offset = copy.RING_RADIUS * np.array(towards)
    (x, y), (far_x, far_y) = copy.RING_CENTRE + offset, copy.RING_CENTRE - offset
    assert drawn[y, x].min() == 255 > 4 * int(drawn[far_y, far_x].max())


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--marker left", "never guessed"),
        ("--size-mm 38x40", "never guessed"),
        ("--marker up --size-mm 38x40", "left or right"),
        ("--marker left --size-mm 3.8x4", "millimetres"),
        ("--marker left --size-mm 38x40 --region 0,0,9999,9", "not on the"),
        ("--marker left --profile p.json", "not both"),
        ("--profile p.json", "p.json"),
        ("--target heart", "sax_cca"),
        ("--out exam.mp4", "--force"),
        ("--out exam.mp4 --force", "another file"),
        ("--out absent/ring.mp4", "folder"),
    ],
)
def test_a_mistake_gets_one_line(refused, clip, monkeypatch, arguments, cause):
    monkeypatch.chdir(clip.parent)
    assert cause in refused("replay", clip, *AIM, *arguments.split())
    assert list(clip.parent.iterdir()) == [clip]


def test_a_tiff_of_many_pages_is_not_taken_for_a_still(refused, tmp_path):
    page = Image.new("L", (80, 80))
    page.save(tmp_path / "stack.tif", save_all=True, append_images=[page])
    assert "several images" in refused("replay", tmp_path / "stack.tif", *AIM, *BY_HAND)


def replayed(guide, path, size_mm=(38, 40), side="right"):
    recording = open_recording(path)
    seen = play(guide, recording, survey(recording, "left", size_mm), side, "sax_cca")
    advice = [now.advice for now in seen]
    assert len(advice) == recording.count
    return advice


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("screens/mindray_colour.png", "colour Doppler"),
        ("screens/mindray_spectral.png", "spectral Doppler"),
        ("screens/ge_tinted_spectral.mov", "spectral Doppler"),
        ("screens/interson_calipers.jpg", "colour"),
        ("screens/grabber_probe_in_air.png", "linear probe"),
        ("screens/grabber_480p.png", "linear probe"),
        ("screens/grabber_1080p_stretched.png", "linear probe"),
        ("dicom/OBXXXX1A_rle_2frame.dcm", "linear probe"),
        ("dicom/examples_ybr_color.dcm", "linear probe"),
    ],
)
def test_real_doppler_air_and_sector_screens_give_no_cue(guide, samples, name, words):
    for advice in replayed(guide, samples / name):
        assert (advice.state, advice.cue, words in advice.reason) == ("paused", None, True)


@pytest.mark.parametrize(
    "name",
    [
        "screens/butterfly_phantom.mp4",
        "screens/clarius_eye.mp4",
        "screens/philips_leg_veins.mp4",
        "dicom/US-YBR_FULL_422-EVRLE.dcm",
    ],
)
def test_real_linear_b_mode_passes_the_gate(guide, samples, name):
    shut = [advice.state in UNTRUSTED for advice in replayed(guide, samples / name)]
    print(f"{name}: shut on {sum(shut)} of {len(shut)} frames")
    assert np.mean(shut) < 0.01


@pytest.mark.parametrize("name", ["mindray_bmode_1.png", "mindray_bmode_2.png"])
def test_real_carotid_screens_pass_the_gate_and_get_guidance(guide, samples, name):
    path = samples / "screens" / name  # which side of the neck it shows is not recorded
    states = {replayed(guide, path, (38, 35), side)[0].state for side in guide.protocol.sides}
    assert not states & set(UNTRUSTED)
    assert states & {"guiding", "hold"}
