import numpy as np
import pytest

from sonocue.encoder.preprocess import Canvas, standardise


@pytest.mark.parametrize("size_mm", [(30, 25), (38, 40), (50, 60)])
@pytest.mark.parametrize("pixel_mm", [0.1, 0.25])
def test_a_point_lands_in_one_place_whatever_the_scanner(size_mm, pixel_mm):
    image = np.zeros((round(size_mm[1] / pixel_mm), round(size_mm[0] / pixel_mm)), np.uint8)
    row, column, half = (round(mm / pixel_mm) for mm in (20, size_mm[0] / 2 - 8, 1))
    image[row - half : row + half, column - half : column + half] = 255
    canvas = Canvas().fit(image, size_mm)
    np.testing.assert_allclose(np.argwhere(canvas > 128).mean(axis=0), [39.5, 23.5], atol=0.5)


def test_gain_and_black_level_make_little_difference():
    image = np.random.default_rng(0).integers(0, 240, (80, 76), np.uint8)
    plain, dull = (standardise(Canvas().fit(i, (38, 40))) for i in (image, image // 2 + 30))
    assert np.abs(plain - dull).max() < 0.15
