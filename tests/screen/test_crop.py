import cv2
import numpy as np
import pytest

from sonocue.capture.frame import Frame
from sonocue.screen.crop import Region


def jpeg(screen):
    return cv2.imencode(".jpg", screen, [cv2.IMWRITE_JPEG_QUALITY, 100])[1].tobytes()


@pytest.mark.parametrize("seed", range(12))
def test_nothing_outside_the_region_gets_into_the_crop(seed):
    left, top, width, height = np.random.default_rng(seed).integers(100, 500, 4).tolist()
    region, screen = (
        Region(left, top, width, height, (38, 40)),
        np.full((1080, 1920), 255, np.uint8),
    )
    screen[top : top + height, left : left + width] = 0
    for data in (screen, jpeg(screen)):
        crop = region.crop(Frame(data, 0))
        assert crop.max() < 20
        assert crop.base is None  # a view would keep the whole screen within reach


def test_a_jpeg_is_decoded_no_finer_than_the_encoder_needs():
    region = Region(400, 120, 800, 840, (38, 40))
    assert region.crop(Frame(jpeg(np.zeros((1080, 1920), np.uint8)), 0)).shape == (210, 200)


@pytest.mark.parametrize("data", [b"", b"not a jpeg", np.zeros((480, 640), np.uint8)])
def test_a_frame_that_cannot_hold_the_region_gives_no_image(data):
    assert Region(400, 120, 800, 840, (38, 40)).crop(Frame(data, 0)) is None


def test_a_jpeg_that_was_cut_short_gives_no_image():
    whole = jpeg(np.random.default_rng(0).integers(0, 99, (1080, 1920), np.uint8))
    region = Region(400, 120, 800, 840, (38, 40))
    assert region.crop(Frame(whole, 0)) is not None
    assert region.crop(Frame(whole[: len(whole) // 2] + b"\xff\xd9", 0)) is None
