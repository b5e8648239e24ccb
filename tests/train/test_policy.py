"""The policy's examples, its loss, and the way from scans to a bundle."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from sonocue.bundle.archive import DEMO_BUNDLE
from sonocue.errors import InputError
from sonocue.geometry import COMMON_SCALE, to_matrix
from sonocue.scans.extras import FORCES, read_forces, read_photographs
from sonocue.scans.format import Scan, read_scan, write_scan
from sonocue.tracked.policy import CHUNK_S, HISTORY, STEP_S, Glimpse
from sonocue.tracked.sensed import Sensed
from sonocue_train.policy.examples import Examples, Runs
from sonocue_train.policy.flow import chunk, condition_of
from sonocue_train.policy.network import FlowPolicy
from sonocue_train.policy.ways import along, skin_planes, sweep_in

ENDS = [0, 1, 2, 3, 4, 5, 1]


@pytest.fixture(scope="module")
def scans(sonocue, tmp_path_factory):
    folder = tmp_path_factory.mktemp("policy") / "scans"
    assert not sonocue(
        "phantom-scans", folder, "--tracked", "--subjects", 2, "--jobs", 1
    ).returncode
    whole = read_scan(next(folder.glob("phantom-*")))
    columns = whole.images, whole.poses, whole.times_s, whole.labels
    write_scan(folder / "brief", Scan(whole.info, *(column[: HISTORY - 1] for column in columns)))
    return folder


@pytest.mark.parametrize("seed", range(4))
def test_the_skin_is_found_from_the_poses_in_any_tracker_frame(seed):
    rng = np.random.default_rng(seed)
    (x, y), pressed = rng.uniform(-25, 25, (2, 600)), rng.normal(0, 0.5, 600)
    poses = to_matrix(np.column_stack([x, y, x * x / 120 + pressed, rng.normal(0, 8, (600, 3))]))
    planes = skin_planes(to_matrix(rng.normal(0, 90, 6)) @ poses)
    for step in ([0, 0], [1, 0], [0, 1]):
        local = np.column_stack([np.tile(step, (600, 1)), planes @ [1, *step], np.ones(600)])
        x, _, z, _ = np.matvec(poses, local).T
        assert np.median(np.abs(z - x * x / 120)) < 0.1


def test_a_sweep_is_the_direct_run_and_is_rejoined_before_it_is_followed():
    levels = np.array([0, 30, -20, 25, 38, *range(0, 42, 2)], float)
    poses = to_matrix(np.outer(levels, [0, 1, 0, 0, 0, 0]))
    labels, takes = np.select([levels < 10, levels > 37], [0, 1], 2), np.zeros(len(levels), int)
    path = sweep_in(poses, labels, takes, 0, 1)
    assert (path[0, 1, 3], path[-1, 1, 3]) == (-20, 38)
    assert sweep_in(poses, labels, np.arange(len(levels)), 0, 1) is None

    here = to_matrix(np.array([[0.0, 10, 0, 0, 0, 0], [12, 10, 0, 0, 0, 0], [0, 35, 0, 0, 0, 0]]))
    ways = along(poses[5:], here, np.full((3, 6), 7.0))
    np.testing.assert_allclose(ways[:, :2], [[0, 12], [-12, 0], [7, 7]], atol=1e-6)


@pytest.mark.parametrize("speed_mm_s", [3, 8, 15])
def test_a_trembling_hands_sweep_is_found_at_any_speed(speed_mm_s):
    levels = np.arange(0, 45, speed_mm_s / 30)
    tremor = np.random.default_rng(0).normal(0, [0.3] * 3 + [1] * 3, (len(levels), 6))
    poses = to_matrix(np.outer(levels, np.eye(6)[1]) + tremor)
    labels = np.select([levels < 30, levels > 42], [0, 1], 2)
    assert np.ptp(sweep_in(poses, labels, 0 * labels, 0, 1)[:, 1, 3]) > 40


def test_a_chunk_starts_at_the_frame_and_its_velocity_is_its_slope():
    torch.manual_seed(0)
    goals, planes = 10 * torch.randn(50, 6).double(), 0.3 * torch.randn(50, 3).double()
    progress = torch.rand(50, 1).double()
    (at, velocity), (later, _) = (chunk(goals, planes, progress + step) for step in (0, 1e-6))
    torch.testing.assert_close((later - at) / 1e-6, velocity, atol=1e-3, rtol=0)
    assert not chunk(goals, planes, 0 * progress)[0].any()
    end = chunk(goals, planes, progress + 200)[0]
    torch.testing.assert_close(end[:, 2], planes[:, 0] + (planes[:, 1:] * goals[:, :2]).sum(1))


def test_a_scan_may_lack_force_or_photographs_and_a_wrong_table_is_refused(scans, tmp_path):
    folder = next(scans.glob("phantom-*"))
    count = len(np.load(folder / FORCES))
    assert 2 < np.median(-read_forces(folder, count)[:, 2]) < 4.5
    assert all(photograph.std() > 5 for photograph in read_photographs(folder, count, range(count)))
    assert np.isnan(read_forces(tmp_path, 2)).all()
    assert list(read_photographs(tmp_path, 2, [0, 1])) == [None, None]
    with pytest.raises(InputError, match=r"Rewrite or remove .*forces_n.npy: its shape"):
        read_forces(folder, count + 1)


def test_train_adds_a_policy_that_runs_as_it_did_in_torch(command, scans, bundle, monkeypatch):
    written, out = [], scans.with_name("tracked.sonocue")
    monkeypatch.setattr(  # compressing the demo model would take most of the time
        "sonocue_train.stages.write_bundle", lambda path, new: (path.touch(), written.append(new))
    )
    monkeypatch.setattr("sonocue_train.policy.stage._VALIDATION_BATCHES", 2)
    options = "--start", DEMO_BUNDLE, "--policy-only", "--policy-steps", 3
    status, _, notes = command(
        "train", scans, "--out", out, *options, "--sweep", "sax_cca", "sax_bulb"
    )
    (new,) = written
    assert (status, "a box will refuse it" in notes, "when to stop" in notes) == (0, True, True)
    assert (new.encoder.model, new.clips) == (bundle.encoder.model, bundle.clips)
    assert new.policy.terms.tasks == bundle.policy.terms.tasks
    assert (new.card.count("## Policy"), new.card.count("## Examiner")) == (1, 1)
    assert "| Training | 3 steps |" in new.card
    assert "| Scans | 4, " in new.card.partition("## Policy")[2]
    assert "left out 1 of the scans" in notes

    work = out.with_suffix(".work")
    network = FlowPolicy(7, 2, ENDS).eval()
    network.load_state_dict(torch.load(next(work.glob("policy-*")))["model"])
    batch = Runs(Examples.open(next(work.glob("examples-*"))), True, True)(0)
    batch = batch._replace(known=torch.ones_like(batch.known))
    condition = condition_of(network, batch)
    velocity = network.velocity(condition, torch.zeros(64, HISTORY, 6), torch.zeros(64, HISTORY, 1))
    looks, thumbnails, poses, _, forces_n, side, task = (part[0].numpy() for part in batch[:7])
    history = list(map(Glimpse, looks, thumbnails.astype(np.uint8), poses, strict=True))
    sensed = Sensed(poses[-1], poses[-1], 0.0, forces_n[-1])
    answer = new.policy.update(history, np.eye(4), sensed, int(side), new.policy.tasks[task])
    step = STEP_S / CHUNK_S * velocity[0, -1].detach().numpy()
    np.testing.assert_allclose(answer.steps[0] * COMMON_SCALE, step, atol=0.003)

    harder = replace(sensed, force_n=4 * sensed.force_n)
    pressed = new.policy.update(history, np.eye(4), harder, int(side), new.policy.tasks[task])
    assert (pressed.chance == answer.chance, (pressed.steps == answer.steps).all()) == (True, False)
    network.over(condition).sum().backward()
    taught = {name.split(".")[0] for name, p in network.named_parameters() if p.grad is not None}
    assert taught == {"termination"}


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--policy-only", "needs a bundle in --start"),
        ("--policy-only --clips-only", "only one of"),
        ("--start any --policy-only --policy-steps 0", "some --policy-steps"),
        ("--start any --clips-only --examiner-steps 1", "trains nothing else"),
        ("--sweep sax_cca sax_bulb", "add --policy-steps"),
        ("--policy-steps 1 --sweep sax_cca elbow", "sax_bulb"),
        ("--policy-steps 1 --sweep sax_cca sax_cca", "two different views"),
    ],
)
def test_train_refuses(command, scans, options, words):
    out = scans.with_name("refused.sonocue")
    status, _, errors = command("train", scans, "--out", out, "--student=plain", *options.split())
    assert (status, words in errors) == (1, True)
