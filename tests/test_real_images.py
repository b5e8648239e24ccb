"""The demo bundle has seen only the phantom. It must still make sense of real carotids."""

import cv2
import numpy as np
import pytest

SIZE_MM = (38, 40)  # these images record neither their scale nor their side


def assessments(guide, folder):
    for path in sorted(folder.glob("*.png")):
        for side in guide.protocol.sides:
            image = cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)
            yield path, guide.assess(image, SIZE_MM, side, "sax_cca")


@pytest.mark.parametrize(("folder", "axis"), [("short_axis", "sax"), ("long_axis", "lax")])
def test_real_frames_are_recognised_on_the_right_axis(guide, samples, folder, axis):
    seen = [one for _, one in assessments(guide, samples / "carotid" / folder)]
    right = []
    for views in (one.views for one in seen if one.recognised):
        own = sum(p for view, p in views.items() if view.startswith(axis))
        right.append(own > 1 - views["no_view"] - own)
    print(f"{len(right)} of {len(seen)} recognised, {sum(right)} of them on the right axis")
    assert len(right) >= 0.8 * len(seen) > 0
    assert np.mean(right) >= 0.9


def test_the_planned_slide_points_towards_a_real_artery(guide, samples):
    towards = []
    for path, seen in assessments(guide, samples / "carotid" / "short_axis"):
        mask = cv2.imread(str(path.parent.with_name("short_axis_masks") / path.name), 0)
        to_marker = 0.5 - np.nonzero(mask)[1].mean() / mask.shape[1]
        if seen.recognised and abs(to_marker) > 0.1:
            towards.append(seen.motion[0] * to_marker > 0)
    print(f"{sum(towards)} of {len(towards)} slides point towards the artery")
    assert np.mean(towards) >= 0.9
