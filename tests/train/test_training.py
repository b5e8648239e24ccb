"""The whole path from PLUS files to a bundle, far too briefly to learn much."""

import json
import os
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from rich.progress import Progress
from transformers import VJEPA2Config, VJEPA2Model

from sonocue import Guide
from sonocue.bundle.archive import DEMO_BUNDLE
from sonocue.bundle.clips import unpack_clips
from sonocue.geometry import to_matrix, to_motion
from sonocue.planner.atlas import MOTION_UNIT, NOWHERE, VIEW_SLOT
from sonocue_train.card import restated
from sonocue_train.clips import with_clips
from sonocue_train.examiner.groups import GROUP, Groups
from sonocue_train.examiner.learner import ranking
from sonocue_train.examiner.stage import train_examiner
from sonocue_train.frames import Frames
from sonocue_train.network import DECOY_COORDINATE, STATE_SIZE
from sonocue_train.recipe import Recipe

# The plain student, since the other's first weights are a download.
BRIEFLY = ("--student", "plain", "--teacher-steps", 4, "--student-steps", 3, "--atlas-states", 1000)
EXAMINER = ("--examiner-steps", 2, "--examiner-groups", 2)
VIRTUAL = ("--virtual-frames", 2000)
QUIET = Progress(disable=True)


@pytest.fixture(scope="module")
def folder(sonocue, tmp_path_factory):
    folder = tmp_path_factory.mktemp("training")
    plus = folder / "plus"
    labels = ("--labels", plus / "labels.csv", "--protocol", plus / "protocol.json")
    for command in (
        ("phantom-scans", plus, "--plus", "--subjects", 3),
        ("scans", "import", plus, *labels, "--out", folder / "scans"),
        ("train", folder / "scans", "--out", folder / "tiny.sonocue", *BRIEFLY, *VIRTUAL),
    ):
        result = sonocue(*command)
        assert result.returncode == 0, result.stderr
    (folder / "notes").write_text(result.stderr)
    return folder


@pytest.fixture(scope="module")
def frames(folder):
    return Frames.open(next((folder / "tiny.work").glob("frames-*")), (80, 80))


def test_the_bundle_guides_and_carries_its_origin(folder, frames):
    guide = Guide.open(folder / "tiny.sonocue")
    seen = guide.assess(frames.canvases[0], (40, 40), "left", "lax_cca")
    assert sum(seen.views.values()) == pytest.approx(1, abs=1e-3)
    assert guide.bundle.manifest.simulated
    assert "| Subjects | 3 |" in (folder / "tiny.card.md").read_text()


def test_the_card_holds_both_runtimes_to_the_float_encoder(folder):
    card = (folder / "tiny.card.md").read_text()
    cosines = dict(re.findall(r"\| (torch|ONNX Runtime|LiteRT) \| [\d.]+% \| ([\d.]+) ", card))
    assert len(cosines) == 3
    assert min(map(float, cosines.values())) > 0.99


def test_the_report_is_of_the_held_out_subject_and_leads_with_the_refusal(folder, frames):
    page = (folder / "tiny.report.html").read_text()
    (subject,) = set(re.findall(r"phantom-\d+", page.partition("Virtual subjects")[0]))
    scans = sorted(scan.name for scan in (folder / "scans").glob("phantom-*"))
    assert {scans[n][: len(subject)] for n in frames.source[frames.held_out]} == {subject}
    assert page.index("a box will refuse it") < page.index("Reaching each view")


def test_virtual_subjects_come_from_training_subjects_alone(frames):
    assert (~frames.recorded).sum() > 500
    assert not set(frames.source[~frames.recorded]) & set(frames.source[frames.held_out])


def test_training_says_that_a_box_will_refuse_a_model_that_learnt_nothing(folder):
    notes = (folder / "notes").read_text()
    assert "a box will refuse it" in notes
    assert re.search(r"No self-test clip for \w+ on the \w+ side: .* right on \d+%", notes)


def test_clips_are_added_to_a_bundle_and_the_rest_stays(command, folder, bundle, monkeypatch):
    written = []
    monkeypatch.setattr(  # compressing the demo model would take most of the time
        "sonocue_train.stages.write_bundle", lambda path, new: (path.touch(), written.append(new))
    )
    options = (
        "--start",
        DEMO_BUNDLE,
        "--clips-only",
        "--serial",
        9,
    )
    assert command("train", folder / "scans", "--out", folder / "clips.sonocue", *options)[0] == 0
    (new,) = written
    assert new.clips not in (None, bundle.clips)
    assert (new.encoder.model, new.examiner.models) == (
        bundle.encoder.model,
        bundle.examiner.models,
    )
    rest, lines = re.subn(r"- Withheld: .*\n", "", new.card)
    assert rest == re.sub(r"Serial number \d+", "Serial number 9", bundle.card)
    assert lines == bool(new.manifest.thresholds.withheld)
    assert (new.manifest.members, new.manifest.serial) == (bundle.manifest.members, 9)


def test_a_model_that_is_wrong_one_way_gets_no_clip_on_that_axis(bundle, frames):
    right, left = bundle.atlases
    motions = left.graph.motions.copy()
    motions[..., 1] = np.abs(motions[..., 1])  # half of its sweeps are still perfectly right
    motions.flags.writeable = False  # as when mapped, or Numba would compile the search again
    spoilt = replace(left, graph=left.graph._replace(motions=motions))
    rows = np.flatnonzero((frames.side == 1) & frames.recorded)
    made, gaps = with_clips(replace(bundle, atlases=(right, spoilt)), frames, rows, QUIET)
    axes = {clip.axis for clip in unpack_clips(made.clips, made.manifest)}
    assert axes & {"slide", "sweep", "rotate"} == {"slide", "rotate"}
    assert "sweep on the left side: one way, the model is right on 0% of held-out frames" in gaps
    assert "slide on the right side: too few held-out frames call for it" in gaps
    assert made.manifest.thresholds.withheld == ("fan", "rock")
    assert not [gap for gap in gaps if gap.startswith(("fan", "rock"))]
    card = restated(bundle.card, made.manifest)
    assert "- Withheld: fan and rock," in card
    assert restated(card, bundle.manifest) == bundle.card


def test_the_atlas_holds_recorded_motions_and_no_held_out_subject(folder, frames):
    atlas = Guide.open(folder / "tiny.sonocue").bundle.atlases[0]
    poses, (views, _, successors, motions) = to_matrix(atlas.poses), atlas.graph
    start, slot = np.nonzero(successors[:, :VIEW_SLOT] != NOWHERE)
    reached = poses[start] @ to_matrix(motions[start, slot] * MOTION_UNIT)
    np.testing.assert_allclose(reached, poses[successors[start, slot]], atol=0.2)
    arrivals = successors[:, VIEW_SLOT]
    assert (views[arrivals[arrivals != NOWHERE], 0] == 255).all()

    def stored(rows):
        return np.isclose(to_motion(frames.poses[rows])[:, None], atlas.poses, 0, 0.04).all(axis=-1)

    assert stored(~frames.held_out).any()
    assert not stored(frames.held_out).any()


def test_no_stored_state_resembles_a_decoy(folder):
    atlas = Guide.open(folder / "tiny.sonocue").bundle.atlases[0]
    assert abs(atlas.similarity(np.eye(STATE_SIZE, dtype=np.float32)[DECOY_COORDINATE])) < 0.01


def test_a_second_run_reuses_every_stage(sonocue, folder):
    stages = {path: path.stat().st_mtime_ns for path in (folder / "tiny.work").iterdir()}
    before = (folder / "tiny.sonocue").read_bytes()
    assert not sonocue(
        "train", folder / "scans", "--out", folder / "tiny.sonocue", *BRIEFLY, *VIRTUAL
    ).returncode
    assert {path: path.stat().st_mtime_ns for path in (folder / "tiny.work").iterdir()} == stages
    assert (folder / "tiny.sonocue").read_bytes() == before


def test_training_carries_on_from_a_bundle_without_losing_what_it_knew(command, folder, frames):
    start, out = folder / "tiny.sonocue", folder / "next.sonocue"
    options = (
        "--start",
        start,
        "--work",
        folder / "next",
        "--serial",
        2,
        *BRIEFLY,
        "--virtual-frames",
        0,
    )
    assert command("train", folder / "scans", "--out", out, *options)[0] == 0
    before, after = (Guide.open(path).bundle.encoder for path in (start, out))
    canvases = frames.canvases[np.arange(0, 1000, 20)]
    cosines = [before.encode(c, 0).state @ after.encode(c, 0).state for c in canvases]
    assert np.mean(cosines) > 0.9
    assert "from the encoder of serial 1" in (folder / "next.card.md").read_text()


def test_an_examiner_is_added_only_if_it_is_right_often_enough(
    command, folder, frames, monkeypatch
):
    start, out = folder / "tiny.sonocue", folder / "examined.sonocue"
    options = ("--start", start, "--examiner-only", "--serial", 5, *EXAMINER)
    monkeypatch.setattr("sonocue_train.examiner.stage._VALIDATION", (2, 8))
    status, _, errors = command("train", folder / "scans", "--out", out, *options)
    assert (status, out.exists()) == (1, False)
    assert re.search(r"right on facing for \d+% of held-out cases, not 90%", errors)

    monkeypatch.setattr("sonocue_train.examiner.stage._LEAST_RIGHT", {})
    assert command("train", folder / "scans", "--out", out, *options)[0] == 0
    before, after = (Guide.open(path).bundle for path in (start, out))
    changed = {name for name, _ in after.manifest.members.items() - before.manifest.members.items()}
    assert changed == {"card.md", "examiner-look.onnx", "examiner-compare.onnx"}
    assert re.search(r"Serial number 5,.*2 steps of 2 groups", after.card, re.DOTALL)
    seen = after.examiner.look(
        frames.canvases[0], after.encoder.encode(frames.canvases[0], 1).state, 1
    )
    assert after.examiner.compare(seen, seen, 1).weights.sum() == pytest.approx(1)


def test_an_examiner_reads_the_states_of_an_encoder_that_it_cannot_inherit(
    bundle, frames, monkeypatch, tmp_path
):
    def states(name):
        recipe = Recipe(examiner_steps=1, examiner_groups=2)
        learner = train_examiner(bundle, frames, recipe, tmp_path / name, QUIET)
        return learner.states(Groups(frames, 2)[0])[:, :GROUP]

    inherited = states("inherited")
    monkeypatch.setattr("sonocue_train.inherit._weights", lambda model: {})
    assert torch.cosine_similarity(states("exported"), inherited, dim=-1).mean() > 0.98


def test_a_group_is_of_one_training_scan_and_its_motions_lead_to_its_first_frame(frames):
    batch = Groups(frames, 16)[0]
    rows = batch.rows.numpy()
    assert not frames.held_out[rows].any()
    assert (frames.scan[rows] == frames.scan[rows[:, :1]]).all()
    reached = frames.poses[rows[:, 1:]] @ to_matrix(batch.motions.numpy())
    np.testing.assert_allclose(reached - frames.poses[rows[:, :1]], 0, atol=1e-3)


def test_ranking_leaves_out_adjacent_frames():
    scores, misses = torch.zeros(1, 3, requires_grad=True), torch.tensor([[0.1, 0.2, 0.05]])
    ranking(scores, misses, torch.tensor([[10, 11, 12]]))[0].backward()
    assert not scores.grad.any()
    ranking(scores, misses, torch.tensor([[10, 20, 30]]))[0].backward()
    assert scores.grad[0, 2] < scores.grad[0, 0] < scores.grad[0, 1]


def test_two_processes_distil_a_pretrained_video_model(folder, tmp_path):
    tiny = {"hidden_size": 24, "num_hidden_layers": 1, "num_attention_heads": 2, "patch_size": 32}
    predictor = {"pred_hidden_size": 12, "pred_num_hidden_layers": 1, "pred_num_attention_heads": 1}
    VJEPA2Model(VJEPA2Config(**tiny, **predictor)).save_pretrained(tmp_path / "jepa")
    tools = Path(sys.executable).parent
    torchrun = (tools / "torchrun", "--standalone", "--local-addr=127.0.0.1", "--nproc-per-node=2")
    teacher = ("--teacher", "jepa", "--adapt-steps", 2, "--teacher-frames", 100, "--no-goal-head")
    train = (tools / "sonocue", "train", folder / "scans", "--out", "two.sonocue", *BRIEFLY)
    result = subprocess.run(
        list(map(str, (*torchrun, "--no-python", *train, *teacher, "--virtual-frames", 0))),
        cwd=tmp_path,
        env=os.environ | {"CUDA_VISIBLE_DEVICES": ""},
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert result.returncode == 0, result.stderr
    assert result.stderr.count("Wrote two.sonocue") == 1
    card = Guide.open(tmp_path / "two.sonocue").bundle.card
    assert re.search(r"distilled from jepa .* adapted .*teacher's states is -?[01]\.\d", card, re.S)


def test_recorded_scans_can_be_replayed(sonocue, folder):
    arguments = ("--protocol", "replay", "--scans", folder / "scans", "--episodes", 6, "--jobs", 1)
    figures = json.loads(sonocue("eval", *arguments, "--json").stdout)
    assert len(figures["per_view"]) == 6
    assert figures["success"] >= 0.5
