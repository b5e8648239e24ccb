"""Real PLUS recordings."""

from xml.etree import ElementTree

import cv2
import numpy as np
import pytest

from sonocue.capture.recording import open_recording
from sonocue.errors import InputError
from sonocue.scans.collection import open_collection
from sonocue.scans.format import read_scan, scan_folders
from sonocue.scans.importer import Importer
from sonocue.scans.source import Options
from sonocue.scans.writing import has_writing

EXPECTED = {  # the calibration, and the frames or the reason for refusal
    "BoneUltrasound_L14.igs.mha": ("Bone", 21),
    "NwirePhantomFreehand.igs.mha": ("Nwire", 97),
    "NwirePhantomFreehand.igs.nrrd": ("Nwire", 97),
    "TransformInterpolationTest.igs.mha": ("fCal", "no images"),
    "WaterTankBottomTranslationCombined.igs.mha": (None, "calibration is never guessed"),
    "WaterTankBottomTranslationTrackerBuffer-trimmed.igs.mha": ("fCal", "no images"),
    "fCal_Test_Calibration_3NWires_fCal2.0.igs.mha": ("fCal", 190),
    "fCal_Test_Validation_3NWires_fCal2.0.igs.mha": ("fCal", 103),
}


def calibration(samples, word):
    return word and next((samples / "tracked/config").glob(f"*{word}*.xml"))


def imported(samples, name, out):
    options = Options(side="left", calibration=calibration(samples, EXPECTED[name][0]))
    with open_collection(out) as collection:
        Importer(collection, options, None, None).add(samples / "tracked" / name)
    (folder,) = scan_folders(out)
    return read_scan(folder)


def test_every_sample_imports_or_is_refused_for_its_reason(samples, tmp_path):
    scans = {}
    for path in (samples / "tracked").glob("*.igs.*"):
        expected = EXPECTED[path.name][1]
        if isinstance(expected, str):
            with pytest.raises(InputError, match=expected):
                imported(samples, path.name, tmp_path / path.name)
        else:
            scans[path.name] = imported(samples, path.name, tmp_path / path.name)
            assert len(scans[path.name].poses) == expected
    mha, nrrd = (scans[f"NwirePhantomFreehand.igs.{suffix}"] for suffix in ("mha", "nrrd"))
    assert np.array_equal(mha.images, nrrd.images)
    assert np.allclose(mha.poses, nrrd.poses)


def test_every_whole_screen_shows_writing_and_no_cropped_image_does(samples):
    def written(pattern):
        firsts = [next(iter(open_recording(path))).data for path in samples.glob(pattern)]
        return {has_writing(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)) for image in firsts}

    assert written("screens/*") == {True}
    assert written("carotid/*_axis/*") == {False}


def echoes(scan):
    """Each bright spot's frame, and its place in the probe frame by our conventions alone."""
    frames, points = [], []
    for frame, image in enumerate(scan.images):
        _, _, stats, centres = cv2.connectedComponentsWithStats((image > 100).astype(np.uint8))
        shares = (centres[1:][stats[1:, cv2.CC_STAT_AREA] > 20] + 0.5) / image.shape[::-1]
        points += [[x, 0, z, 1] for x, z in (shares - [0.5, 0]) * scan.info.size_mm * [-1, 1]]
        frames += [frame] * len(shares)
    return np.array(frames), np.array(points)


def test_each_wire_stays_where_the_phantoms_drawing_puts_it(samples, tmp_path):
    scan = imported(samples, "fCal_Test_Validation_3NWires_fCal2.0.igs.mha", tmp_path)
    xml = ElementTree.parse(calibration(samples, "fCal"))
    placed = xml.find(".//Transform[@From='Phantom']").get("Matrix")
    to_phantom = np.linalg.inv(np.array(placed.split(), float).reshape(4, 4))
    fronts, backs = (
        np.array([wire.get(end).split() for wire in xml.iter("Wire")], float)
        for end in ("EndPointFront", "EndPointBack")
    )
    along = (backs - fronts) / np.linalg.norm(backs - fronts, axis=1, keepdims=True)
    frames, points = echoes(scan)

    def misses_mm(poses, points):
        """From each echo to each wire."""
        places = np.einsum("nij,nj->ni", to_phantom @ poses[frames], points)[:, None, :3]
        return np.linalg.norm(np.cross(places - fronts, along), axis=2)

    misses = misses_mm(scan.poses, points)
    assert np.median(misses.min(axis=1)) < 0.7
    assert np.percentile(misses.min(axis=1), 90) < 1.2
    assert ((misses < 1).sum(axis=0) > 30).all()  # all nine wires, each in many frames

    wrong = {
        "mirrored": misses_mm(scan.poses, points * [-1, 1, 1, 1]),
        "upside down": misses_mm(scan.poses, points * [1, 1, -1, 1]),
        "inverted": misses_mm(np.linalg.inv(scan.poses), points),
        "out of order": misses_mm(scan.poses[::-1], points),
    }
    for name, misses in wrong.items():
        assert np.percentile(misses.min(axis=1), 90) > 2.5, name
