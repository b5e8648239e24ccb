import json
import re
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
from playwright.sync_api import expect

from sonocue.evaluation.placement import true_pose
from sonocue.geometry import length_mm, motion_between
from sonocue.phantom.depth import picture, shoot
from sonocue.phantom.subject import Subject

SKIN = Subject(0, "left").skin
SHOT = shoot(SKIN, np.random.default_rng(0), (320, 240))
LENS = SHOT.frame.intrinsics
CLICKS = {name: [round(x), round(y)] for name, (x, y) in SHOT.clicks.items()}
OPTIONS = [f"--landmark={name}={x},{y}" for name, (x, y) in CLICKS.items()]


@pytest.fixture
def place(tmp_path):
    colour, depth, lens = (tmp_path / name for name in ("colour.png", "depth.png", "camera.json"))
    cv2.imwrite(colour, picture(SKIN, LENS))
    cv2.imwrite(depth, SHOT.frame.depth.astype(np.uint16))
    lens.write_text(LENS.model_dump_json())
    return ["place", colour, depth, lens, "--side=left", "--task=lax_cca"]


def test_landmarks_given_as_options_need_no_page(place, command):
    status, out, _ = command(*place, *OPTIONS, "--json")
    result = json.loads(out)
    assert (status, result["reference"]) == (0, "tracker")
    assert length_mm(motion_between(true_pose(SKIN, "lax_cca"), np.array(result["pose"]))) < 6
    assert f"{result['pose'][1][3]:.3f}" in command(*place, *OPTIONS)[1]


def test_each_mistake_gets_one_line(place, refused):
    _, colour, depth, lens, *_ = place
    assert "use one of sax_cca" in refused(*place, "--task=kidney")
    assert "use one of jaw_angle" in refused(*place, "--landmark=chin=1,2")
    assert "NAME=X,Y" in refused(*place, "--landmark=larynx")
    assert "not those of the right side" in refused(*place, *OPTIONS, "--side=right")
    assert "Correct the rules" in refused(*place, "--rules", lens)
    assert "not MediaPipe's" in refused(*place, "--detector", colour)
    depth.write_bytes(colour.read_bytes())
    assert "16-bit PNG" in refused(*place)
    depth.write_bytes(colour.read_bytes()[:999])
    assert "Cannot read" in refused(*place)
    cv2.imwrite(depth, np.zeros((120, 160), np.uint16))
    assert "depth image is 160x120" in refused(*place)
    lens.write_text(json.dumps(LENS.model_dump() | {"camera_to_tracker": [[1, 0, 0, 0]] * 4}))
    assert "must be rigid" in refused(*place)


def test_landmarks_are_marked_by_touch_and_keyboard_and_nothing_is_stored(place, browser, tmp_path):
    before = set(tmp_path.iterdir())
    with subprocess.Popen(
        [Path(sys.executable).with_name("sonocue"), *place, "--port=0", "--json"],
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            url = re.search(r"http://127\.0\.0\.1:\d+", process.stderr.readline())[0]
            with browser.new_context(has_touch=True) as context:
                mark_landmarks(context.new_page(), url)
            out, errors = process.communicate(timeout=60)
        finally:
            process.kill()
    assert (process.returncode, errors, set(tmp_path.iterdir())) == (0, "", before)
    x, y = CLICKS["larynx"]
    assert json.loads(out)["landmarks"] == CLICKS | {"larynx": [x + 1, y - 10]}


def mark_landmarks(page, url):
    def tap(name):
        box = page.locator("#photograph").bounding_box()
        x, y = (np.array(CLICKS[name]) + 0.5) * box["width"] / LENS.width
        page.touchscreen.tap(box["x"] + x, box["y"] + y)

    def press(*keys):
        for key in keys:
            page.keyboard.press(key)

    with page.expect_response("**/picture.jpg") as photograph:
        page.goto(url)
    assert photograph.value.headers["cache-control"] == "no-store"
    for name in ("jaw_angle", "sternal_notch", "larynx"):  # the last two in the wrong order
        tap(name)
    page.get_by_text("not those of the left side").wait_for()
    expect(page.locator("#accept")).to_be_disabled()
    page.tap("#undo")
    page.tap("#undo")
    tap("larynx")
    tap("sternal_notch")

    corners = page.locator("#probe polygon").get_attribute("points").split(",")
    marker = re.findall(r"[\d.]+", page.locator("#probe .marker").get_attribute("transform"))
    true = np.linalg.inv(LENS.camera_to_tracker) @ true_pose(SKIN, "lax_cca")
    drawn = np.array(corners, float).reshape(4, 2).mean(axis=0), np.array(marker[:2], float)
    expected = LENS.pixels(true[:3, 3] + np.outer([0, 31], true[:3, 0]))
    np.testing.assert_allclose(drawn, expected, atol=5)

    page.get_by_role("button", name="Larynx").press("Enter")
    press("ArrowRight", "Shift+ArrowUp", "Enter")
    page.tap("#accept")
    page.get_by_text("Done.").wait_for()
    expect(page.locator("#photograph")).to_have_count(0)
