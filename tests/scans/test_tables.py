import csv
import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sonocue.errors import InputError
from sonocue.geometry import to_matrix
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
        (POSES + "0,0,0,0,10,20,30,1\n1,9,0,0,10,20,30,1", "unit quaternions"),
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


@pytest.mark.parametrize("row", ["a,1.000,2000,v", "a,1.5,2,v", "a,-1,2,v", "a,3,2,v", "a,1,2,"])
def test_doubtful_labels_are_refused(saved, row):
    with pytest.raises(InputError, match="line 2"):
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
