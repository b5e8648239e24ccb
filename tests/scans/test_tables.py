import csv
import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sonocue.errors import InputError
from sonocue.geometry import to_matrix
from sonocue.scans.calibration import read_tusrec_calibration
from sonocue.scans.interpolate import poses_at
from sonocue.scans.labels import read_labels
from sonocue.scans.pose_table import read_poses

POSES = "time_s,x_mm,y_mm,z_mm,qx,qy,qz,qw\n"
LABELS = "scan,first_frame,last_frame,view\n"
seeded = settings(max_examples=60, deadline=None, derandomize=True, database=None)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("tables") / "table.csv"

    def save(data):
        path.write_bytes(data if isinstance(data, bytes) else data.encode())
        return path

    return save


@seeded
@given(
    separator=st.sampled_from(",;\t"),
    mark=st.sampled_from(".,"),
    spec=st.sampled_from([".6f", "+.9e", ",.6f"]),
    unit=st.sampled_from(["mm", "m"]),
    order=st.permutations(range(8)),
    start_mm=st.integers(-3000, 3000),
)
def test_poses_read_the_same_however_they_are_saved(
    saved, separator, mark, spec, unit, order, start_mm
):
    rows = [["Time (s)", *(f"{axis} [{unit}]" for axis in "XYZ"), "qx", "qy", "qz", "QW"]]
    marks = str.maketrans(".,", ",." if mark == "," else ".,")
    for step in (1, 0):
        place = np.array([start_mm + 20 * step, 1234.5, -7]) / (1000 if unit == "m" else 1)
        numbers = (1234.5 + step, *place, 0, 0, 0.6, 0.8)
        rows.append([format(number, spec).translate(marks) for number in numbers])
    text = io.StringIO("Tracker log\n\n")
    text.seek(0, io.SEEK_END)
    csv.writer(text, delimiter=separator).writerows([row[n] for n in order] for row in rows)
    times_s, poses = read_poses(saved(text.getvalue()))
    assert times_s.tolist() == [1234.5, 1235.5]
    assert np.allclose(poses[1], to_matrix(np.array([start_mm + 20, 1234.5, -7, 0, 0, 73.7398])))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("time_s,x,y,z,qx,qy,qz,qw\n0,0,0,0,0,0,0,1", "x_mm.*or of.*x_m,"),
        (POSES + "0,0.1,0,0,0,0,0,1\n1,0.15,0,0,0,0,0,1", "travels 0.05 mm"),
        (POSES.replace("mm", "m") + "0,100,0,0,0,0,0,1\n1,150,0,0,0,0,0,1", "x_mm, y_mm"),
        (POSES + '0.5,"1,234",0,0,0,0,0,1', "line 2, '1,234' has another decimal mark"),
        (POSES + "0,5,1,2,0,0,0,0,0,1", "line 2, there are more cells"),
        (POSES + "0,5 mm,0,0,0,0,0,1", "line 2, '5 mm' is not a number"),
        (POSES + "0,0,0,0,0,0,0,1\n0,9,0,0,0,0,0,1", "two poses at 0 s"),
        (
            POSES + "0,0,0,0,10,20,30,1\n1,9,0,0,10,20,30,1",
            "2 with a quaternion not of unit length",
        ),
        (POSES + "0,0,,0,0,0,0,1\n1,9,,0,0,0,0,1", "2 with no y_mm"),
        (POSES.replace("qw", "qw,status") + "0,0,0,0,0,0,0,1,\n", "1 with no status"),
        (POSES, "too few rows"),
        ("Log\n" + POSES.replace(",qy", ""), "line 2 lacks the column qy"),
        (POSES.replace("qw", "qw,QX"), "line 1 repeats the column qx"),
        ("\n", "it is empty"),
    ],
)
def test_doubtful_poses_are_refused(saved, text, cause):
    with pytest.raises(InputError, match=cause):
        read_poses(saved(text))


def test_rows_with_no_pose_are_left_out(saved):
    rows = "0,0,0,0,0,0,0,1\n1,,,,,,,\n2,NaN,0,0,0,0,0,1\n3,0,0,0,0,0,0,0\n4,9,0,0,0,0,0,1"
    assert read_poses(saved(POSES + rows))[0].tolist() == [0, 4]


def test_labels_name_any_views_in_any_case(saved):
    text = "View;Scan;First frame;Last frame\nÉpaule;A.igs.mha;1,0;2\n;;;\n"
    text += "No_View;a;4E+00;4\népaule;a;0;0"
    labels = read_labels(saved(text))
    assert labels.views == ("Épaule",)
    assert labels.of("a", 5, ("Épaule", "no_view")).tolist() == [0, 0, 0, -1, 1]


def test_tables_read_the_same_from_any_keyboard(saved):
    def wide(text):
        return "".join(chr(ord(letter) + 0xFEE0) for letter in text)

    text = f"é,{wide('10')},1\N{NBSP}200,Morison's\ne\N{COMBINING ACUTE ACCENT},1'201,1 202,"
    labels = read_labels(saved(LABELS + text + "Morison\N{RIGHT SINGLE QUOTATION MARK}s"))
    assert labels.views == ("Morison's",)
    found = labels.of("E\N{COMBINING ACUTE ACCENT}", 1300, labels.views)
    assert np.flatnonzero(found == 0).tolist() == list(range(10, 1203))
    rows = f"0,0,0,0,0,0,0,1,{wide('OK')}\n{wide('1.5')},9,0,0,0,0,0,1,OK"
    assert read_poses(saved(POSES.replace("qw", "qw,status") + rows))[0].tolist() == [0, 1.5]


def test_a_tusrec_calibration_may_be_quoted_but_not_incomplete(saved):
    row = '"1","\N{MINUS SIGN}0.5","0","2"\n'
    assert (read_tusrec_calibration(saved(8 * row)) == [1, -0.5, 0, 2]).all()
    with pytest.raises(InputError, match="has 7 rows of four"):
        read_tusrec_calibration(saved(7 * row + "1,NaN,0,2"))


def test_views_that_a_folder_tells_apart_stay_apart(saved):
    known = ("a'", "a\N{RIGHT SINGLE QUOTATION MARK}")
    assert read_labels(saved(LABELS + f"s,0,0,{known[0]}\ns,1,1,{known[1]}"), known).views == known


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("a,1.000,2000,v", "thousands or decimals"),
        ('a,0,"1,200",v', "thousands or decimals"),
        ("a,1.5,2,v", "not a frame"),
        ("a,1 2,20,v", "not a frame"),
        ("a,-1,2,v", "not a frame"),
        ("a,3,2,v", "swap them"),
        ("Total,1,2,", "no view:"),
        ("a,1,,v", "no last_frame:"),
    ],
)
def test_doubtful_labels_are_refused(saved, row, cause):
    with pytest.raises(InputError, match=f"line 2, .*{cause}"):
        read_labels(saved(LABELS + row))


@seeded
@given(st.binary() | st.text(st.sampled_from('01e.,,,;-"\n\r\0 ')).map(str.encode))
def test_rubbish_is_refused_in_one_line_or_read(saved, data):
    for read, header in ((read_poses, POSES), (read_labels, LABELS)):
        try:
            read(saved(header.encode() + data))
        except InputError as error:
            assert "\n" not in str(error)  # noqa: PT017


@seeded
@given(st.lists(st.floats(-100, 100), min_size=6, max_size=6), st.floats(0, 1))
def test_poses_between_two_lie_on_the_way_and_none_is_made_up(motion, share):
    start = to_matrix(np.array([5.0, 6, 7, 100, -60, 20]))
    end = start @ to_matrix(np.array(motion))
    times_s = np.array([share, -0.1, 2, 3, 3.1])
    poses, valid = poses_at(times_s, np.array([0.0, 1, 3]), np.array([start, end, start]), 1)
    assert valid.tolist() == [True, False, False, True, False]
    assert np.allclose(poses[0], start @ to_matrix(share * np.array(motion)), atol=1e-6)
