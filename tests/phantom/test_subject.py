import numpy as np
import pytest

from sonocue.geometry import to_matrix
from sonocue.phantom.expert import on_view
from sonocue.phantom.protocol import SIDES, VIEWS
from sonocue.phantom.subject import PIXEL_MM, Subject

SQUARE = np.array([[0.0, 0.0, 0.5]])


def pose_of(subject, view, motion=(0, 0, 0, 0, 0, 0)):
    return subject.skin.pose(on_view(subject, view, SQUARE)[0]) @ to_matrix(np.array(motion))


def patch(subject, image, pose, point, half=2):
    x, _, z, _ = np.linalg.inv(pose) @ [*point, 1]
    row, column = round(z / PIXEL_MM), round((subject.size_mm[0] / 2 - x) / PIXEL_MM)
    return image[row - half : row + half + 1, column - half : column + half + 1]


def correlation(a, b):
    return np.corrcoef(a.ravel(), b.ravel())[0, 1]


def test_a_seed_gives_one_subject_and_populations_share_none():
    def image(*arguments):
        subject = Subject(3, "left", "default", *arguments)
        return subject.render(pose_of(subject, "sax_cca"), 0.5).tobytes()

    assert image("test") == image("test")
    assert len({image("training"), image("validation"), image("test")}) == 3


@pytest.mark.parametrize("side", SIDES)
def test_the_lumen_is_dark_where_geometry_puts_it_with_the_marker_on_the_left(side):
    lumen, mirrored = [], []
    for seed in range(12):
        subject = Subject(seed, side)
        pose = pose_of(subject, "sax_cca", (7 * subject.skin.lateral, 0, 0, 0, 0, 0))
        line = subject.centrelines[0]
        centre = line[np.abs((line - pose[:3, 3]) @ pose[:3, 1]).argmin()]
        image = subject.render(pose, 0.0)
        lumen.append(patch(subject, image, pose, centre).mean() / image.mean())
        mirrored.append(patch(subject, image[:, ::-1], pose, centre).mean() / image.mean())
    assert max(lumen) < 0.9
    assert np.median(lumen) < 0.5 < np.median(mirrored)


@pytest.mark.parametrize("side", SIDES)
def test_the_marker_points_to_the_right_in_short_axis_and_to_the_head_in_long(side):
    subject = Subject(0, side)
    assert pose_of(subject, "sax_cca")[0, 0] > 0.9
    assert pose_of(subject, "lax_cca")[1, 0] > 0.9


def test_speckle_moves_with_the_tissue_and_changes_out_of_plane():
    subject = Subject(1, "right")
    pitch = subject.size_mm[0] / round(subject.size_mm[0] / PIXEL_MM)

    def grain(*motion):
        image = subject.render(pose_of(subject, "lax_cca", motion), 0.0).astype(float)
        return np.diff(image[10:70], axis=1)

    here = grain(0, 0, 0, 0, 0, 0)
    # Sliding towards the marker moves the tissue to the right.
    assert correlation(here[:, :-5], grain(5 * pitch, 0, 0, 0, 0, 0)[:, 5:]) > 0.8
    assert correlation(here, grain(0, 3, 0, 0, 0, 0)) < 0.3


def test_the_artery_swells_with_each_beat():
    subject = Subject(2, "right")
    pose, period_s = pose_of(subject, "lax_cca"), 1 / subject.anatomy.beats_per_s
    diastole, systole = (subject.render(pose, share * period_s, 0.1) for share in (0, 0.15))
    dark = np.percentile(diastole, 25)
    rows = slice(*(round(10 * (subject.anatomy.artery_depth_mm + mm)) for mm in (-6, 6)))
    assert (systole[rows] <= dark).sum() > (diastole[rows] <= dark).sum()


def test_a_lifted_probe_shows_no_tissue():
    subject = Subject(4, "left")
    on, off = (subject.render(pose_of(subject, "sax_cca", (0, 0, z, 0, 0, 0)), 0) for z in (0, -15))
    assert off[30:60].std() < on[30:60].std() / 5


@pytest.mark.parametrize("side", SIDES)
@pytest.mark.parametrize("view", VIEWS)
def test_most_subjects_have_each_view_and_a_probe_turned_round_never_shows_it(side, view):
    subjects = [Subject(seed, side) for seed in range(20)]
    assert np.mean([s.shows(pose_of(s, view), view)[0] for s in subjects]) >= 0.6
    assert not any(s.verdict(pose_of(s, view, (0, 0, 0, 0, 0, 180)), view) for s in subjects)


@pytest.mark.parametrize(
    ("view", "motion", "label", "verdict"),
    [
        ("sax_cca", (5.8, 0, 0, 0, 0, 0), True, True),
        ("sax_cca", (6.3, 0, 0, 0, 0, 0), False, True),
        ("sax_cca", (-6.7, 0, 0, 0, 0, 0), False, False),
        ("sax_cca", (0, 0, 0, 0, 0, 24), True, True),
        ("sax_cca", (0, 0, 0, 0, 0, 26), False, False),
        ("sax_cca", (0, 14.8, 0, 0, 0, 0), True, True),
        ("sax_cca", (0, 15.3, 0, 0, 0, 0), False, True),
        ("sax_cca", (0, -15.7, 0, 0, 0, 0), False, False),
        ("sax_bulb", (0, 33.8, 0, 0, 0, 0), True, True),
        ("sax_bulb", (0, 26.3, 0, 0, 0, 0), False, False),
        ("sax_bifurcation", (0, 38.2, 0, 0, 0, 0), True, True),
        ("sax_bifurcation", (0, 46.7, 0, 0, 0, 0), False, False),
        ("lax_cca", (1.9, 0, 0, 0, 0, 90), True, True),
        ("lax_cca", (2.3, 0, 0, 0, 0, 90), False, True),
        ("lax_cca", (2.7, 0, 0, 0, 0, 90), False, False),
        ("lax_cca", (0, 0, 0, 0, 0, 82.5), True, True),
        ("lax_cca", (0, 0, 0, 0, 0, 79), False, False),
        ("lax_ica", (1.4, 40, 0, 0, 0, 90), True, True),
        ("lax_ica", (1.8, 40, 0, 0, 0, 90), False, True),
        ("lax_ica", (2.2, 40, 0, 0, 0, 90), False, False),
        ("lax_ica", (0, 24, 0, 0, 0, 90), False, False),
    ],
)
def test_each_rule_has_its_stated_limits_on_a_straight_artery(view, motion, label, verdict):
    subject = Subject(0, "right")
    subject.size_mm = (38.0, 40.0)
    subject.centrelines[..., 0], subject.centrelines[..., 2] = 0.0, 20.0
    pose = to_matrix(np.array([0, -35, 0, 0, 0, 0])) @ to_matrix(np.array(motion))
    assert (subject.shows(pose, view)[0], subject.verdict(pose, view)) == (label, verdict)
