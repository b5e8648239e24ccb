"""Files made here, in which a bright speck marks a point that is fixed in the patient."""

import json
import sys
from pathlib import Path

import cv2
import h5py
import numpy as np
import pydicom
import pytest
import SimpleITK
from hypothesis import given, settings
from hypothesis import strategies as st
from pydicom.uid import UltrasoundMultiFrameImageStorage

from sonocue.errors import InputError
from sonocue.geometry import to_matrix
from sonocue.scans.collection import open_collection
from sonocue.scans.format import read_protocol, read_scan, scan_folders
from sonocue.scans.importer import Importer
from sonocue.scans.source import Options

WIDTH, HEIGHT, COUNT = 64, 48, 20
SCALE = np.diag([0.6, 0.8, 1, 1])
RIGID = to_matrix(np.array([11.0, -40, 25, 30, 100, -45]))
SPECK = np.array([5.0, -7, 90, 1])
HEADER = "scan,first_frame,last_frame,view\n"


def text(matrix):
    return " ".join(map(repr, np.ravel(matrix).tolist()))


def sweep(seed=0):
    """Images in the orientation MF, and the sensor's poses."""
    rng = np.random.default_rng(seed)
    images, poses = np.zeros((COUNT, HEIGHT, WIDTH), np.uint8), []
    for image in images:
        column, row = rng.integers(12, 36, 2)
        image[row, column], image[0, -1] = 255, 9  # and a dim dot by the marker
        pose = to_matrix(rng.normal(0, 40, 6))
        pose[:, 3] += SPECK - pose @ RIGID @ SCALE @ [column, row, 0, 1]
        poses.append(pose)
    return images, np.array(poses)


def specks(scan):
    """Where each frame puts the speck, by our own conventions alone."""
    count, height, width = scan.images.shape
    rows, columns = np.divmod(scan.images.reshape(count, -1).argmax(axis=1), width)
    x = (0.5 - (columns + 0.5) / width) * scan.info.size_mm[0]
    z = (rows + 0.5) / height * scan.info.size_mm[1]
    return np.einsum("nij,jn->ni", scan.poses, [x, 0 * x, z, 0 * x + 1])


def write_plus(path, orientation="MF", fields=(), seed=0, compress=True, images=None):
    """Through SimpleITK, so that another's writer checks our reader."""
    made, poses = sweep(seed)
    images = made if images is None else images
    images = images[:, :: -1 if "N" in orientation else 1, :: -1 if "U" in orientation else 1]
    known = {"UltrasoundImageOrientation": orientation}
    for number, pose in enumerate(poses):
        frame, reference = f"Seq_Frame{number:04d}_", to_matrix(np.full(6, 3.0 * number))
        known[f"{frame}ProbeToTrackerTransform"] = text(reference @ pose)
        known[f"{frame}ReferenceToTrackerTransform"] = text(reference)
        known[f"{frame}Timestamp"] = f"{100 + number / 10}"
    volume = SimpleITK.GetImageFromArray(images)
    for name, value in (known | dict(fields)).items():
        volume.SetMetaData(name, value)
    SimpleITK.WriteImage(volume, path, compress)
    return path


def write_xml(path, *links):
    transforms = "".join(
        f'<Transform From="{start}" To="{end}" Matrix="{text(matrix)}"/>'
        for start, end, matrix in links or [("Image", "Probe", RIGID @ SCALE)]
    )
    Path(path).write_text(f"<P><CoordinateDefinitions>{transforms}</CoordinateDefinitions></P>")


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_xml("probe.xml")


USUAL = ("scans", "import", "--out", "out", "--calibration", "probe.xml", "--side", "left")


@pytest.fixture
def imported(command):
    def run(*arguments):
        status, out, errors = command(*USUAL, "--json", *arguments)
        assert status == 0, errors
        return json.loads(out)

    return run


def scans():
    return [read_scan(folder) for folder in scan_folders(Path("out"))]


def contents():
    return {path: path.read_bytes() for path in Path("out").rglob("*") if path.is_file()}


def labels(rows):
    Path("labels.csv").write_text(HEADER + rows)
    return "--labels", "labels.csv"


@pytest.mark.parametrize("orientation", ["MF", "MNA", "UFD", "UN"])
@pytest.mark.parametrize(("suffix", "compress"), [("mha", True), ("nrrd", True), ("nrrd", False)])
def test_every_orientation_gives_our_image_and_probe_frame(imported, orientation, suffix, compress):
    result = imported(write_plus(f"a.igs.{suffix}", orientation, compress=compress))
    (scan,) = scans()
    assert (result["frames"], result["dropped"], scan.info.subject) == (COUNT, 0, "a")
    assert (scan.images[:, 0, 0] == 9).all()
    assert scan.info.size_mm == pytest.approx((38.4, 38.4))
    assert np.allclose(specks(scan), SPECK)


@pytest.mark.parametrize("orientation", ["MF", "MN", "UF", "UN"])
def test_a_crop_moves_the_probe_frame_with_it(imported, orientation):
    imported(write_plus("a.mha", orientation), "--region", "7,3,50,42")
    clip = '<VolumeReconstruction ClipRectangleOrigin="3 9" ClipRectangleSize="40 33"/></P>'
    Path("probe.xml").write_text(Path("probe.xml").read_text().replace("</P>", clip))
    imported(write_plus("b.mha", orientation, seed=1))
    assert [scan.images.shape[1:] for scan in scans()] == [(42, 50), (33, 40)]
    assert all(np.allclose(specks(scan), SPECK) for scan in scans())


def test_a_calibration_may_be_a_chain_and_have_its_third_column_reversed(imported):
    mirrored = SCALE @ np.diag([1, 1, -1, 1])
    write_xml("probe.xml", ("Probe", "Face", np.linalg.inv(RIGID)), ("Image", "Face", mirrored))
    imported(write_plus("a.mha"))
    assert np.allclose(specks(scans()[0]), SPECK)


def test_bad_frames_are_dropped_and_counted_and_a_long_hole_splits_the_scan(imported):
    fields = {f"Seq_Frame{n:04d}_ProbeToTrackerTransformStatus": "INVALID" for n in range(9, 14)}
    fields |= {
        "Seq_Frame0001_ProbeToTrackerTransform": text(np.diag([1.0, 1, -1, 1])),
        "Seq_Frame0002_ProbeToTrackerTransform": text(np.diag([1.1, 1, 1, 1])),
        "Seq_Frame0004_ReferenceToTrackerTransformStatus": "MISSING",
        "Seq_Frame0006_ImageStatus": "INVALID",
        "Seq_Frame0016_Timestamp": "101.5",
    }
    result = imported(write_plus("a.mha", fields=fields), *labels("a,5,14,knee\n"))
    assert (result["frames"], result["dropped"]) == (10, 10)
    assert result["dropped_by_reason"] == {
        "invalid pose": 6,
        "non-rigid pose": 2,
        "invalid image": 1,
        "missing or repeated time": 1,
    }
    assert [scan.labels.tolist() for scan in scans()] == [[-1, -1, 0, 0, 0], [0, -1, -1, -1, -1]]
    assert {scan.info.subject for scan in scans()} == {"a"}
    first, second = (
        json.loads(Path(f"out/{n}/source.json").read_text()) for n in ("a", "a.from14")
    )
    assert (first["sha256"], first["name"]) == (second["sha256"], second["name"])
    assert all(np.allclose(specks(scan), SPECK) for scan in scans())


def test_nothing_is_guessed(refused):
    write_plus("a.mha")
    assert "--calibration" in refused(*USUAL[:4], *USUAL[6:], "a.mha")
    assert "--side" in refused(*USUAL[:6], "a.mha")
    assert "marker's side" in refused(*USUAL, write_plus("b.mha", "XX"))
    assert "--reference" in refused(*USUAL, "a.mha", "--reference", "Table")
    write_plus("c.mha", fields={"SonocueSimulated": "True", "SonocueSide": "left"})
    assert "leave out --real" in refused(*USUAL, "c.mha", "--real")
    assert "leave out --side" in refused(*USUAL, "c.mha", "--side", "right")
    write_xml("probe.xml", ("Image", "Probe", RIGID @ SCALE @ np.diag([1e-3, 1e-3, 1, 1])))
    assert "millimetres" in refused(*USUAL, "a.mha")
    write_xml("probe.xml", ("Image", "Probe", SCALE), ("Image", "Probe", RIGID @ SCALE))
    assert "two Transforms" in refused(*USUAL, "a.mha")
    assert not Path("out").exists()


def test_only_someones_word_makes_a_scan_real(command, imported):
    assert "--real" in command(*USUAL, write_plus("a.mha"))[2]
    imported(write_plus("b.mha", seed=1), "--real", "--subject", "a")
    assert [(s.info.simulated, s.info.subject) for s in scans()] == [(True, "a"), (False, "a")]


@pytest.mark.parametrize(
    ("corner", "scale", "pixel_mm"),
    [((40, 90), 0.6, 0.15), ((40, 90), 0.6, 0.04), ((4, 14), 0.5, 0.15), ((4, 40), 1.3, 0.15)],
    ids=["plain", "shallow", "at the edge", "large"],
)
def test_writing_on_the_image_is_not_stored(refused, imported, corner, scale, pixel_mm):
    images = np.zeros((COUNT, 480, 640), np.uint8)
    for image in images[5:]:
        cv2.putText(image, "PATIENT", corner, cv2.FONT_HERSHEY_SIMPLEX, scale, 255, round(scale))
    write_xml("probe.xml", ("Image", "Probe", np.diag([pixel_mm, pixel_mm, 1, 1])))
    assert "--region" in refused(*USUAL, write_plus("a.mha", images=images))

    with h5py.File("b.h5", "w") as file:
        file["frames"], file["tforms"] = images, sweep()[1]
    np.savetxt("c.csv", np.vstack([np.diag([pixel_mm, pixel_mm, 1, 1]), RIGID]), delimiter=",")
    assert "--region" in refused(*USUAL, "b.h5", "--calibration", "c.csv", "--marker", "left")
    assert not Path("out").exists()
    imported("a.mha", "--region", "0,100,640,380")
    assert not scans()[0].images.any()


@pytest.mark.parametrize(("frames", "status"), [([0, 1, 10], 0), ([0, 1, 2], 1)])
def test_writing_must_last_three_frames_as_speckle_can_pass_for_it(command, frames, status):
    images = np.zeros((COUNT, 100, 200), np.uint8)
    for number in frames:
        cv2.putText(images[number], "PATIENT", (40, 50), cv2.FONT_HERSHEY_SIMPLEX, 0.5, 255)
    write_xml("probe.xml", ("Image", "Probe", np.diag([0.3, 0.3, 1, 1])))
    assert command(*USUAL, write_plus("a.mha", images=images))[0] == status


def test_a_loop_that_states_no_times_is_given_no_guessed_rate(refused):
    loop = pydicom.Dataset()
    loop.SOPClassUID, loop.SOPInstanceUID = UltrasoundMultiFrameImageStorage, "1.2.3"
    loop.set_pixel_data(np.zeros((3, 64, 64), np.uint8), "MONOCHROME2", 8)
    loop.save_as("a.dcm", enforce_file_format=True)
    Path("a.csv").write_text("time_s,x_mm,y_mm,z_mm,qx,qy,qz,qw\n0,0,0,0,0,0,0,1\n1,9,0,0,0,0,0,1")
    Path("c.json").write_text(json.dumps({"probe_to_marker": RIGID.tolist()}))
    arguments = "a.dcm", "--calibration", "c.json", "--marker", "left", "--size-mm", "38x40"
    assert "--fps" in refused(*USUAL, *arguments)
    assert "No linear image" in refused(*USUAL, *arguments, "--fps", 30)


def test_a_name_is_taken_as_soon_as_its_scan_is_added(command):
    files = write_plus("a.mha"), write_plus("A.nrrd", seed=2)
    status, _, notes = command(*USUAL, *files)
    assert (status, len(scans())) == (1, 1)
    assert "another scan named A" in notes


def test_importing_again_changes_nothing_and_later_labels_are_added(imported, refused):
    imported(write_plus("a.mha"))
    imported(write_plus("b.mha", seed=1), "--side", "Right", *labels("B,0,1,knee\n"))
    imported("a.mha", *labels("a.mha,2,2,hip\n"))
    imported("a.mha", *labels("a,0,0,KNEE\na,1,1,no_view\n"))
    protocol = read_protocol(Path("out"))
    assert (protocol.labels, protocol.sides) == (("knee", "hip", "no_view"), ("left", "right"))
    assert [scan.labels[:4].tolist() for scan in scans()] == [[0, 2, 1, -1], [0, 0, -1, -1]]

    before = contents()
    assert imported(Path("a.mha").copy("renamed.mha"))["files"][0]["scans"] == {"a": "unchanged"}
    assert "no_view" in refused(*USUAL, "a.mha", *labels("a,5,5,ankle\n"))
    assert "other options" in refused(*USUAL, "a.mha", "--side", "right")
    assert "another scan named a" in refused(*USUAL, write_plus("a.nrrd", seed=2))
    with open_collection(Path("out")):
        assert "Another command" in refused(*USUAL, "a.mha")
    assert contents() == before
    assert imported("a.nrrd", "--subject", "s2")["files"][0]["scans"] == {"s2-a": "added"}


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("a,0,20,knee", "Line 2 .* count frames from 0"),
        ("a,0,5,knee\na,5,6,hip", "Line 3 .* one view"),
        ("b,0,5,knee", "none of these files"),
    ],
)
def test_labels_that_do_not_fit_are_refused(rows, cause):
    files = [Path(write_plus("a.mha"))]
    options = Options(side="left", calibration=Path("probe.xml"))
    with open_collection(Path("out")) as collection:
        importer = Importer(collection, options, Path(labels(rows)[1]), None)
        with pytest.raises(InputError, match=cause):
            importer.unmatched(files) or importer.add(files[0])


def test_a_given_protocol_sets_the_wording_and_catches_slips(imported, refused):
    protocol = {"views": {"hip": "Hip", "knee": "Knee"}, "home": "knee", "sides": ["left"]}
    Path("p.json").write_text(json.dumps(protocol))
    arguments = write_plus("a.mha"), "--protocol", "p.json"
    assert "no view 'nee'" in refused(*USUAL, *arguments, *labels("a,0,0,nee\n"))
    assert "no side 'lfet'" in refused(*USUAL, *arguments, "--side", "lfet")
    imported(*arguments, *labels("a,0,0,knee\n"))
    assert json.loads(Path("out/protocol.json").read_text()) == protocol
    assert scans()[0].labels[0] == 1


def test_a_refused_file_does_not_hold_up_the_others(command):
    Path("cut.mha").write_bytes(Path(write_plus("a.mha")).read_bytes()[:-3])
    status, out, errors = command(*USUAL, "cut.mha", "absent.mha", "a.mha", "--real", "--json")
    assert (status, len(errors.splitlines()), len(scans())) == (1, 2, 1)
    assert "cut short" in json.loads(out)["refused"]["cut.mha"]


def test_json_is_printed_when_every_file_is_refused_and_each_has_its_cause(command):
    Path("empty").mkdir()
    status, out, _ = command(*USUAL, "empty", "absent.mha", "probe.xml", "--json")
    result = json.loads(out)
    assert (status, result["frames"], result["files"]) == (1, 0, [])
    assert "a folder with no PLUS" in result["refused"]["empty"]
    assert result["refused"]["absent.mha"].startswith("Cannot open absent.mha (No such file")
    assert "not a recording" in result["refused"]["probe.xml"]


def test_a_folder_stands_for_its_recordings(imported, refused):
    write_plus("a.igs.mha"), write_plus("b.nrrd", seed=1), Path("._a.igs.mha").touch()
    assert "--out of `sonocue scans import`" in refused("scans", "info", ".")
    assert "is a file" in refused(*USUAL, ".", "--out", "probe.xml")
    result = imported(".", *labels("b,0,1,knee\n"))
    assert [(f["file"], f["labelled"]) for f in result["files"]] == [
        ("a.igs.mha", 0),
        ("b.nrrd", 2),
    ]
    assert "is one scan" in refused("scans", "info", "out/a")


def test_a_given_size_checks_the_calibration(imported, refused):
    assert "38.4x38.4 mm" in refused(*USUAL, write_plus("a.mha"), "--size-mm", "38x50")
    imported("a.mha", "--size-mm", "38x40")
    assert scans()[0].info.size_mm == pytest.approx((38.4, 38.4))


def test_labels_that_lost_their_leading_zeros_are_refused(imported, refused):
    files = write_plus("007.mha"), write_plus("100.mha", seed=1)
    assert "leading zeros" in refused(*USUAL, *files, *labels("7,0,1,knee\n100,0,1,knee\n"))
    imported(*files, *labels("7,0,1,knee\n007,0,1,knee\n"))


def test_a_lab_with_no_sides_is_told_of_slips_in_its_views(command, refused):
    rows = "a,0,6,long axis\na,7,7,Long-axis\na,8,8,no view\na,9,9,short axis\n"
    late = {"Seq_Frame0019_Timestamp": "200"}
    arguments = *USUAL[:6], write_plus("a.mha", fields=late), *labels(rows), "--real"
    assert "no sides" in refused(*arguments)
    _, out, errors = command(*arguments, "--side", "front")
    assert "2 added. It was split" in out
    slips = ["'Long-axis' and 'long axis'", "'no view' and 'no_view'"]
    assert [line.partition(" count")[0] for line in errors.splitlines()] == slips
    listing = command("scans", "info", "out")[1]
    assert all(words in listing for words in (*slips, "labelled long axis, so"))


@pytest.mark.parametrize("name", ["a.mha", "a.nrrd"])
def test_a_damaged_file_is_refused_or_gives_valid_scans(name, tmp_path_factory):
    whole = Path(write_plus(name)).read_bytes()
    places = st.integers(0, 300) | st.integers(0, len(whole)) | st.integers(-400, -1)
    scraps = st.binary(max_size=3) | st.sampled_from([b"\n", b"-", b"e999", b"nan", b"0 "])

    @settings(max_examples=60, deadline=None, derandomize=True, database=None)
    @given(places, st.integers(0, 9), scraps)
    def check(place, removed, scrap):
        Path(name).write_bytes(whole[:place] + scrap + whole[place:][removed:])
        options = Options(side="left", calibration=Path("probe.xml"))
        with open_collection(tmp_path_factory.mktemp("damaged")) as collection:
            try:
                result = Importer(collection, options, None, None).add(Path(name))
            except InputError:
                assert not list(collection.root.glob("[!.]*"))
            else:
                stored = sum(len(read_scan(f).poses) for f in scan_folders(collection.root))
                assert stored == COUNT - sum(result.dropped.values())

    check()


@pytest.mark.parametrize("marker", ["left", "right"])
def test_tusrec_counts_its_pixels_from_one(imported, refused, monkeypatch, marker):
    images, poses = sweep()
    poses[3] = 0
    with h5py.File("a.h5", "w") as file:
        file["frames"], file["tforms"] = images, poses
    from_one = RIGID @ to_matrix(np.array([-0.6, -0.8, 0, 0, 0, 0]))
    with Path("c.csv").open("w") as file:
        for matrix in (SCALE, from_one):
            np.savetxt(file, matrix, delimiter=",", header="a_title", comments="")
    arguments = "a.h5", "--calibration", "c.csv"
    assert "--marker" in refused(*USUAL, *arguments)
    assert imported(*arguments, "--marker", marker)["dropped"] == 1
    assert np.allclose(specks(scans()[0]), SPECK)
    assert scans()[0].images[0, 0, 0 if marker == "right" else -1] == 9

    Path("a.h5").write_bytes(Path("a.h5").read_bytes()[:5000])
    assert "`frames`" in refused(*USUAL, *arguments, "--marker", marker)
    monkeypatch.setitem(sys.modules, "h5py", None)
    assert "[scans]" in refused(*USUAL, *arguments)


def test_info_says_what_training_lacks_and_draws_the_labels(command, imported):
    def info(*arguments):
        return json.loads(command("scans", "info", "out", "--json", *arguments)[1])

    imported(write_plus("a.mha"))
    assert "--labels" in info("--plot", "bare.png")["missing"][0]
    imported("a.mha", *labels("a,0,6,knee\na,7,12,hip\n"))
    assert info()["missing"] == [
        "The side left has 1 of the 2 subjects it needs.",
        "No scan has 7 frames labelled hip.",
    ]
    imported(write_plus("b.mha", seed=1), *labels("b,0,6,hip\n"))
    assert info("--plot", "plot.png")["ready"]
    assert (cv2.imread("plot.png")[-5] == (233, 180, 86)).all(axis=1).sum() > 100
    assert command("scans", "info", "out")[1].endswith("Ready for training.\n")

    Path("out/b/poses.npy").write_bytes(b"")
    assert "Rewrite or remove the scan out/b" in info()["missing"][0]
