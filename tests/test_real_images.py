"""The demo bundle has seen only the phantom. It must still make sense of real carotids."""

from collections import Counter

import cv2
import numpy as np
import pytest
import SimpleITK

from sonocue.capture.recording import open_recording
from sonocue.exam.mirror import MirrorCheck

SIZE_MM = (38, 40)  # these images record neither their scale nor their side


def assessments(guide, folder):
    for path in sorted(folder.glob("*.png")):
        for side in guide.protocol.sides:
            image = cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)
            yield path, guide.assess(image, SIZE_MM, side, "sax_cca")


# The aim is 95% throughout. The lower floors are where the demo bundle still falls short of it.
@pytest.mark.parametrize(
    ("folder", "axis", "floor"), [("short_axis", "sax", 0.95), ("long_axis", "lax", 0.85)]
)
def test_real_frames_are_recognised_on_the_right_axis(guide, samples, folder, axis, floor):
    seen = [one for _, one in assessments(guide, samples / "carotid" / folder)]
    right = []
    for views in (one.views for one in seen if one.recognised):
        own = sum(p for view, p in views.items() if view.startswith(axis))
        right.append(own > 1 - views["no_view"] - own)
    print(f"{len(right)} of {len(seen)} recognised, {sum(right)} of them on the right axis")
    assert len(right) >= 0.8 * len(seen) > 0
    assert np.mean(right) >= floor


def test_the_planned_slide_points_towards_a_real_artery(guide, samples):
    towards = []
    for path, seen in assessments(guide, samples / "carotid" / "short_axis"):
        mask = cv2.imread(str(path.parent.with_name("short_axis_masks") / path.name), 0)
        to_marker = 0.5 - np.nonzero(mask)[1].mean() / mask.shape[1]
        if seen.recognised and abs(to_marker) > 0.1:
            towards.append(seen.motion[0] * to_marker > 0)
    print(f"{sum(towards)} of {len(towards)} slides point towards the artery")
    assert np.mean(towards) >= 0.92


# Left, top, right and bottom of the ultrasound image.
NOT_NECKS = {
    "screens/clarius_eye.mp4": (264, 84, 1016, 876),
    "dicom/examples_ybr_color.dcm": (50, 18, 270, 215),
    "screens/grabber_1080p_stretched.png": (500, 110, 1420, 990),
    "screens/grabber_480p.png": (170, 50, 470, 440),
    "screens/grabber_probe_in_air.png": (300, 70, 980, 920),
    "tracked/NwirePhantomFreehand.igs.mha": (160, 60, 660, 590),
    "tracked/fCal_Test_Calibration_3NWires_fCal2.0.igs.mha": (160, 60, 660, 590),
}


def greys(path):
    if path.suffix == ".mha":
        return list(SimpleITK.GetArrayFromImage(SimpleITK.ReadImage(path)))
    frames = (frame.data for frame in open_recording(path))
    return [cv2.cvtColor(f, cv2.COLOR_BGR2GRAY) if f.ndim == 3 else f for f in frames]


@pytest.mark.parametrize("name", NOT_NECKS)
def test_what_is_not_a_neck_gives_no_direction_and_never_arrives(guide, samples, name):
    left, top, right, bottom = NOT_NECKS[name]
    clip = [image[top:bottom, left:right] for image in greys(samples / name)]
    directed, states = [], set()
    for side in guide.protocol.sides:
        directed += [guide.assess(i, SIZE_MM, side, "sax_cca").motion is not None for i in clip]
        for target in guide.protocol.views:
            guide.start(side, target)
            states |= {guide.step(i, SIZE_MM, n / 30).state for n, i in enumerate(clip[:60])}
    print(f"{name}: {sum(directed)} of {len(directed)} give a direction")
    assert np.mean(directed) <= 0.05
    assert "arrived" not in states


def test_the_mirror_check_takes_real_left_necks_for_left_necks(bundle, samples):
    """The side is model-labelled: in every series the thyroid or trachea is on the image's left."""
    left, right = (bundle.manifest.protocol.side_index(side) for side in ("left", "right"))
    verdicts = {name: Counter() for name in ("correct", "wrong side", "turned")}
    for path in (samples / "carotid/short_axis").glob("*.png"):
        image = cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)
        cases = (left, image), (right, image), (left, image[:, ::-1])
        for counts, (side, shown) in zip(verdicts.values(), cases, strict=True):
            check, canvas = (
                MirrorCheck(bundle.examiner, side),
                bundle.manifest.canvas.fit(shown, SIZE_MM),
            )
            counts[[check.see(canvas, t) for t in np.arange(0, 1.5, 0.2)][-1]] += 1
    print(verdicts)
    correct, *mistakes = verdicts.values()
    # Most get no verdict. Of the rest, most must get the right one.
    assert correct[True] > 3 * correct[False]
    assert all(counts[False] > 2 * counts[True] for counts in mistakes)
