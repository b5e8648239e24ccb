import json

import numpy as np
import pytest
from PIL import Image

from sonocue.phantom.expert import on_view


@pytest.fixture(scope="module")
def sweep(tmp_path_factory, taught):
    """The probe crosses the artery's plane at frame 43, a quarter of a millimetre a frame."""
    folder, (video, profile) = tmp_path_factory.mktemp("sweep"), taught()
    skin, ideal = video.subject.skin, on_view(video.subject, "lax_cca", np.array([[0, 0, 0.5]]))[0]
    (folder / "clip").mkdir()
    for n in range(90):
        pose = skin.pose(skin.moved(ideal, np.array([0, (n - 43) / 4, 0, 0, 0, 0])))
        (folder / f"clip/{n}.jpg").write_bytes(video.screen(pose, n / 30).data)
    (folder / "p.json").write_text(profile.model_dump_json())
    return "best-view", folder / "clip", "--profile", folder / "p.json", "--side", "right"


def test_the_best_frame_is_found_between_strides_and_only_its_crop_is_written(
    command, sweep, taught, tmp_path
):
    status, out, _ = command(*sweep, "--target", "lax_cca", "--json", "--out", tmp_path / "a.png")
    found, region = json.loads(out), taught()[0].region
    assert (status, found["frames"], found["shows_view"]) == (0, 90, True)
    assert abs(found["frame"] - 43) <= 2
    assert found["scored"] < 55
    width, height = Image.open(tmp_path / "a.png").size
    assert width <= region.width + 2
    assert width / height == pytest.approx(region.width / region.height, rel=0.03)


def test_a_view_that_the_clip_lacks_is_not_claimed(command, sweep):
    _, out, said = command(*sweep, "--target", "sax_bulb", "--json")
    assert json.loads(out)["shows_view"] is False
    assert "takes no frame for sax_bulb" in said


def test_a_screen_with_no_live_image_gets_no_picture(refused, sweep, tmp_path):
    Image.new("L", (1280, 720)).save(black := tmp_path / "black.png")
    out = tmp_path / "a.png"
    assert "is black" in refused(
        "best-view", black, *sweep[2:], "--target", "lax_cca", "--out", out
    )
    assert not out.exists()


def test_a_file_is_not_replaced_unasked(refused, sweep, tmp_path):
    (tmp_path / "a.png").write_text("mine")
    assert "--force" in refused(*sweep, "--target", "lax_cca", "--out", tmp_path / "a.png")
