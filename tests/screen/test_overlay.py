"""What must be caught in the image alone, on a screen whose marks have not changed."""

import cv2
import numpy as np
import pytest

from sonocue.encoder.preprocess import Canvas
from sonocue.phantom.subject import Subject
from sonocue.screen import reasons
from sonocue.screen.overlay import is_narrowed, overlay
from sonocue.screen.repeats import Repeats
from sonocue.screen.shrink import shrink

SUBJECT = Subject(0, "right")
POSE = SUBJECT.skin.pose(np.array([3.0, -35, 0, 0, 0]))


@pytest.fixture
def image():
    return cv2.cvtColor(cv2.resize(SUBJECT.render(POSE, 0, 0.16), (520, 520)), cv2.COLOR_GRAY2BGR)


def judged(image):
    return overlay(shrink(image, 4), 0.3)


@pytest.mark.parametrize(("ground", "ink"), [(0, 230), (70, 255), (235, 0)])
@pytest.mark.parametrize("size", [0.5, 1.0])
def test_a_menu_of_any_shade_and_lettering_is_seen(image, ground, ink, size):
    image[130:400, 130:] = ground
    for line in range(1, 6):
        origin = 140, 130 + round(44 * size) * line
        cv2.putText(image, "Worklist 12", origin, cv2.FONT_HERSHEY_SIMPLEX, size, (ink,) * 3)
    assert judged(image) is reasons.MENU


@pytest.mark.parametrize("tint", [cv2.COLORMAP_BONE, cv2.COLORMAP_PINK])
def test_flow_is_told_from_a_tint(image, tint):
    tinted = cv2.applyColorMap(image, tint)
    assert judged(tinted) is None
    assert judged(cv2.circle(tinted, (260, 260), 25, (200, 60, 20), -1)) is reasons.COLOUR


def test_two_images_in_the_place_of_one_are_seen(image):
    half = cv2.resize(image, (256, 520))
    assert judged(np.hstack([half, np.zeros((520, 8, 3), np.uint8), half])) is reasons.SPLIT


def test_an_image_that_no_longer_fills_its_region_is_seen(image):
    assert not is_narrowed(image[..., 0])
    image[:, :65] = image[:, -65:] = 0
    assert is_narrowed(image[..., 0])


def test_a_freeze_is_a_repeat_through_noise_changing_compression_and_a_pointer(image):
    rng, repeats, seen = np.random.default_rng(0), Repeats(), []
    for n in range(20):
        noisy = (cv2.resize(image[..., 0], (320, 320)) + rng.normal(0, 3, (320, 320))).clip(0, 255)
        noisy[100:110, 60 + 9 * n : 66 + 9 * n] = 255
        jpeg = cv2.imencode(".jpg", noisy.astype(np.uint8), [cv2.IMWRITE_JPEG_QUALITY, 60 + n])[1]
        seen.append(repeats.is_repeat(Canvas().fit(cv2.imdecode(jpeg, 0), (38, 40))))
    assert seen == [False] + [True] * 19
