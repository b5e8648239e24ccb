"""Spread labels and virtual subjects, held against the phantom that training never sees."""

import numpy as np
import pytest

from sonocue.encoder.preprocess import Canvas
from sonocue.errors import InputError
from sonocue.geometry import to_matrix
from sonocue.phantom.protocol import PROTOCOL, SIDES
from sonocue.phantom.subject import Subject
from sonocue.phantom.tours import lab_tour, tour
from sonocue.scans.format import UNLABELLED, Scan, ScanInfo, write_scan
from sonocue_train.goals import goal_motions, marks_in
from sonocue_train.prepare import Split
from sonocue_train.survey import Survey
from sonocue_train.virtual import Original
from sonocue_train.volume import Volume

CANVAS, VIEWS = Canvas(), len(PROTOCOL.views)
TRACKER = to_matrix(np.array([200, -50, 30, 40, 100, -20]))


@pytest.fixture(scope="module")
def scans():
    """Each side of four subjects: the neck, its poses, their true labels, and a few of those."""
    scans, rng = [], np.random.default_rng(0)
    for seed, side in np.ndindex(4, 2):
        neck = Subject(seed, SIDES[side], population="training")
        poses = neck.skin.pose(lab_tour(neck, rng))[::2]
        truth = neck.labels(poses)
        few = np.full_like(truth, UNLABELLED)
        for label in range(VIEWS):
            few[rng.permutation(np.flatnonzero(truth == label))[:13]] = label
        scans.append((neck, poses, truth, few))
    return scans


@pytest.fixture(scope="module")
def marks(scans):
    return [marks_in(TRACKER @ poses, few, VIEWS) for _, poses, _, few in scans]


@pytest.fixture(scope="module")
def survey(marks):
    return Survey.of(marks, [0, 1] * 4, PROTOCOL)


@pytest.fixture(scope="module")
def canvases(scans):
    neck, poses, *_ = scans[0]
    return rendered(neck, poses[::2])


def rendered(neck, poses):
    return np.stack([CANVAS.fit(neck.render(pose, 0.0), neck.size_mm) for pose in poses])


def likeness(a, b):
    a, b = (np.asarray(x, float)[:, 10:50, 15:65].reshape(len(x), -1) for x in (a, b))
    return np.median([np.corrcoef(one, other)[0, 1] for one, other in zip(a, b, strict=True)])


def test_a_few_labels_spread_rightly_to_most_frames(scans, marks, survey):
    spread = np.concatenate(
        [
            survey.spread(few, goal_motions(TRACKER @ poses, own, VIEWS))
            for (_, poses, _, few), own in zip(scans, marks, strict=True)
        ]
    )
    _, _, truth, few = zip(*scans, strict=True)
    truth, few = np.concatenate(truth), np.concatenate(few)
    assert (spread == few)[few != UNLABELLED].all()
    assert (spread != UNLABELLED).mean() > 0.6
    assert (spread == truth)[(spread >= 0) & (spread < VIEWS)].mean() > 0.9
    assert (spread == truth)[spread == VIEWS].mean() > 0.9


def test_a_view_that_a_scan_has_no_marks_of_is_not_called_no_view(scans, marks, survey):
    _, poses, truth, _ = scans[0]
    goals = goal_motions(TRACKER @ poses, {3: marks[0][3]}, VIEWS)
    assert set(survey.spread(np.full_like(truth, UNLABELLED), goals)) == {UNLABELLED, 3}


def test_a_scan_of_one_view_shows_where_that_view_is_not(scans, marks, survey):
    _, poses, truth, _ = scans[0]
    goals = goal_motions(TRACKER @ poses, {3: marks[0][3]}, VIEWS)
    showing = survey.showing(survey.spread(np.full_like(truth, UNLABELLED), goals), goals)
    absent, present = (showing[:, 3] == value for value in (0, 1))
    assert absent.mean() > 0.5
    assert (truth[absent] == 3).mean() < 0.05 < 0.9 < (truth[present] == 3).mean()
    assert np.isnan(showing[absent, 0]).all()


def test_labels_made_with_a_still_probe_are_noticed(marks, survey):
    still = [own | {1: own[1][[0] * 9]} for own in marks]
    assert Survey.of(still, [0, 1] * 4, PROTOCOL).pinpoints.tolist() == [1]
    assert not len(survey.pinpoints)


def test_the_labels_show_that_only_short_axis_images_flip_between_the_sides(survey):
    assert survey.flips[:, 0, 0].tolist() == [-1, -1, -1, 1, 1, 1]


def test_sides_that_are_not_alike_are_not_mirrored(marks):
    aside = to_matrix(np.array([0, 0, 30, 0, 0, 0]))
    unlike = [own | {3: own[3] @ aside} if n % 2 else own for n, own in enumerate(marks)]
    assert Survey.of(unlike, [0, 1] * 4, PROTOCOL).flips is None


def test_two_views_of_one_spot_cannot_show_how_to_mirror(marks):
    views = {view: PROTOCOL.views[view] for view in ("sax_cca", "lax_cca")}
    two = [{0: own[0], 1: own[3]} for own in marks]
    assert Survey.of(two, [0, 1] * 4, PROTOCOL.model_copy(update={"views": views})).flips is None


def test_a_mirrored_subjects_goals_are_those_of_the_other_side(scans, marks, survey, canvases):
    def bulb_to_cca(own):
        return goal_motions(own[1], own, VIEWS)[:, 3].mean(axis=0)

    neck, poses, *_ = scans[0]
    original = Original(canvases, TRACKER @ poses[::2], marks[0], neck.size_mm, CANVAS)
    mirrored = bulb_to_cca(original.rescanned(survey.flips, np.random.default_rng(0)).marks)
    for way in (mirrored, bulb_to_cca(marks[1])):
        assert way[1] < -10  # down the neck
        assert 60 < way[5] < 120


def test_a_slice_shows_what_the_probe_would_have_seen_there(scans, canvases):
    neck, poses, *_ = scans[0]
    volume = Volume(canvases, poses[::2], neck.size_mm, CANVAS)
    elsewhere = neck.skin.pose(tour(neck, np.random.default_rng(1)))[::10]
    truth = rendered(neck, elsewhere)
    assert likeness(volume.slices(elsewhere)[0], truth) > 0.85
    assert likeness(volume.slices(elsewhere @ to_matrix(np.eye(6)[0] * 3))[0], truth) < 0.85


def test_frames_with_wrong_poses_disagree(scans, canvases):
    neck, poses, *_ = scans[0]
    errors = to_matrix(3 * np.random.default_rng(0).standard_normal((len(canvases), 6)))
    right, wrong = (
        Volume(canvases, poses[::2] @ e, neck.size_mm, CANVAS) for e in (np.eye(4), errors)
    )
    assert wrong.consistency < 0.5 < 0.8 < right.consistency


@pytest.mark.parametrize("mirrored", [False, True])
def test_a_virtual_subjects_views_look_like_the_originals(
    scans, marks, survey, canvases, mirrored, monkeypatch
):
    for stretch in ("_SIZE", "_SHAPE"):  # or the artery would lie at another depth
        monkeypatch.setattr(f"sonocue_train.virtual.{stretch}", 0)
    neck, poses, truth, _ = scans[0]
    original = Original(canvases, TRACKER @ poses[::2], marks[0], neck.size_mm, CANVAS)
    new = original.rescanned(survey.flips if mirrored else None, np.random.default_rng(3))
    np.testing.assert_allclose(np.linalg.det(new.poses), 1)
    labels = survey.spread(
        np.full(len(new.poses), UNLABELLED), goal_motions(new.poses, new.marks, VIEWS)
    )
    for view, flipped in ((0, mirrored), (4, False)):
        virtual, real = (
            c.mean(0)[None] for c in (new.canvases[labels == view], canvases[truth[::2] == view])
        )
        as_is, reversed_ = likeness(virtual, real), likeness(virtual[..., ::-1], real)
        assert (reversed_ > as_is) == flipped
        assert max(as_is, reversed_) > 0.6


def split_of(folder, scans, real):
    for n, (neck, poses, _, few) in enumerate(scans):
        info = ScanInfo(subject=str(n // 2), side=neck.side, size_mm=(38, 40), simulated=n >= real)
        images = np.zeros((len(poses), 1, 1), np.uint8)
        write_scan(folder / str(n), Scan(info, images, poses, np.arange(len(poses)), few))
    return Split.of(sorted(folder.iterdir()), PROTOCOL)


def test_a_bundle_with_any_real_scan_is_validated_on_real_subjects(tmp_path, scans):
    split = split_of(tmp_path, scans, real=4)
    held_out = [info for info, held in zip(split.infos, split.held_out, strict=True) if held]
    assert [info.simulated for info in held_out] == [False, False]
    assert not split.simulated


def test_one_real_subject_cannot_make_a_simulated_bundle_real(tmp_path, scans):
    with pytest.raises(InputError, match="Add real right scans"):
        split_of(tmp_path, scans, real=2)
