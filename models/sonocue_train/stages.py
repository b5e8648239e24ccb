"""Scans to bundle, stage by stage.

A finished stage leaves a file named for everything that went into it. So a second run skips what
is done, and a change of scans or recipe redoes just what it affects.
"""

import hashlib
import shutil
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from rich.progress import Progress

from sonocue.bundle.archive import Bundle, open_bundle, write_bundle
from sonocue.bundle.manifest import Manifest
from sonocue.bundle.selftest import self_test
from sonocue.encoder.onnx import OnnxEncoder
from sonocue.encoder.preprocess import Canvas
from sonocue.errors import InputError
from sonocue.exam.protocol import Protocol
from sonocue.scans.format import ScanInfo, read_protocol, read_scan, scan_folders
from sonocue_train.atlas import build_atlas
from sonocue_train.batches import Batches
from sonocue_train.calibrate import validate
from sonocue_train.card import examiner_card, model_card, reissued, renumbered, weight_count
from sonocue_train.clips import with_clips
from sonocue_train.examiner.stage import examine, export, train_examiner
from sonocue_train.export import export_encoder
from sonocue_train.frames import Frames, prepare
from sonocue_train.inherit import inherit
from sonocue_train.recipe import Recipe
from sonocue_train.student import distil
from sonocue_train.teacher import Learner, ScanTeacher, lessons

_HEAD_STEPS = 400


def build_bundle(
    root: Path, out: Path, work: Path, recipe: Recipe, progress: Progress
) -> list[str]:
    """Write a bundle and its card. Gives the reasons why a box will refuse it, if there are any."""
    protocol, canvas, scans = read_protocol(root), Canvas(), scan_folders(root)
    start = open_bundle(recipe.start) if recipe.start else None
    if start and (start.manifest.protocol, start.manifest.canvas) != (protocol, canvas):
        raise InputError(f"{recipe.start} has other views than these scans: leave out --start.")
    out.parent.mkdir(parents=True, exist_ok=True)
    stages = _Stages(work)

    files = [
        (f.relative_to(root), f.stat().st_mtime_ns) for s in scans for f in sorted(s.iterdir())
    ]
    path = stages.next("frames", protocol, canvas, files)
    frames = Frames.open(_once(path, lambda to: prepare(scans, protocol, canvas, to, progress)))

    infos = [read_scan(scan).info for scan in scans]
    gaps: list[str] = []
    if start and recipe.clips_only:
        bundle, gaps = with_clips(start, frames, np.arange(len(frames.scan)), progress)
        manifest = start.manifest.model_copy(update={"serial": recipe.serial})
        bundle = replace(bundle, manifest=manifest, card=renumbered(start.card, manifest))
    elif start and recipe.examiner_only:
        bundle = _examined(start, infos, frames, recipe, stages, progress)
    else:
        bundle = _guidance(start, protocol, infos, frames, recipe, stages, progress)
        bundle, gaps = with_clips(bundle, frames, np.flatnonzero(frames.held_out), progress)
        bundle = _examined(bundle, infos, frames, recipe, stages, progress)
    write_bundle(out, bundle)
    out.with_name(f"{out.stem}.card.md").write_text(bundle.card, "utf-8")
    try:
        self_test(bundle)
    except InputError as error:
        return [f"No self-test clip for {gap}." for gap in gaps] or [str(error)]
    return []


def _examined(
    bundle: Bundle,
    infos: list[ScanInfo],
    frames: Frames,
    recipe: Recipe,
    stages: _Stages,
    progress: Progress,
) -> Bundle:
    # A simulated examiner gives cues too, and real scans for it alone make no encoder real.
    simulated = bundle.manifest.simulated or all(info.simulated for info in infos)
    manifest = bundle.manifest.model_copy(update={"serial": recipe.serial, "simulated": simulated})
    card, examiner = reissued(bundle.card, manifest), None
    if recipe.examiner_steps:
        inputs = manifest.members, recipe.examiner_steps, recipe.examiner_groups
        checkpoint = stages.next("examiner", *inputs)
        learner = train_examiner(bundle, frames, recipe, checkpoint, progress)
        card += examiner_card(infos, frames, recipe, learner, examine(learner, frames))
        examiner = export(learner, frames)
    return replace(bundle, manifest=manifest, card=card, examiner=examiner)


def _guidance(
    start: Bundle | None,
    protocol: Protocol,
    infos: list[ScanInfo],
    frames: Frames,
    recipe: Recipe,
    stages: _Stages,
    progress: Progress,
) -> Bundle:
    """The encoder and its atlases."""
    student = Learner(frames, recipe.goal_head)
    if start:
        taught, schooling = None, _carry_on(student, start, frames, recipe, stages, progress)
    else:
        taught, schooling = _teach(student, frames, recipe, stages, progress)
    path = stages.next("int8")
    model = _once(
        path, lambda to: to.write_bytes(export_encoder(student.encoder, frames))
    ).read_bytes()

    encoder, sides = OnnxEncoder(model), range(len(protocol.sides))
    states = recipe.atlas_states // len(sides)
    atlases = [build_atlas(encoder, frames, side, states, progress) for side in sides]
    validation = validate(encoder, student.encoder, taught, atlases, frames, protocol, progress)
    manifest = Manifest(
        serial=recipe.serial,
        simulated=all(info.simulated for info in infos) and (not start or start.manifest.simulated),
        protocol=protocol,
        canvas=Canvas(),
        thresholds=validation.thresholds,
    )
    card = model_card(manifest, infos, frames, schooling, student.encoder, atlases, validation)
    return Bundle(manifest, encoder, tuple(atlases), card)


def _teach(
    student: Learner, frames: Frames, recipe: Recipe, stages: _Stages, progress: Progress
) -> tuple[torch.Tensor, str]:
    """Returns the teacher's state for each frame, and what the card should say of the training."""
    teacher = ScanTeacher(frames, recipe.goal_head)
    path = stages.next("teacher", recipe.teacher_steps, recipe.goal_head)
    teacher.learn(Batches(frames, 1), recipe.teacher_steps, path, progress, "Training the teacher")
    path = stages.next("lessons")
    taught = torch.load(_once(path, lambda to: torch.save(lessons(teacher, frames, progress), to)))

    student.load_state_dict(teacher.inheritance(), strict=False)
    path = stages.next("student", recipe.student_steps)
    distil(student, frames, taught, recipe.student_steps, path, progress)
    return taught[0], (
        f"Distilled for {recipe.student_steps:,} steps from a teacher of "
        f"{weight_count(teacher.encoder):,} weights, itself trained for {recipe.teacher_steps:,}"
    )


def _carry_on(
    student: Learner,
    start: Bundle,
    frames: Frames,
    recipe: Recipe,
    stages: _Stages,
    progress: Progress,
) -> str:
    batches, steps = Batches(frames, seed=4), recipe.student_steps
    try:
        inherit(student.encoder, start.encoder.model, batches[0].images, batches[0].sides)
    except (KeyError, RuntimeError) as error:
        raise InputError(f"{recipe.start} holds another network: leave out --start.") from error
    path = stages.next("heads", start.manifest.members, steps, recipe.goal_head)
    student.catch_up(Batches(frames, seed=5), min(steps, _HEAD_STEPS), path, progress)
    student.learn(batches, steps, stages.next("student"), progress, "Training the encoder")
    return f"{steps:,} steps on these scans, from the encoder of serial {start.manifest.serial}"


class _Stages:
    def __init__(self, work: Path) -> None:
        work.mkdir(parents=True, exist_ok=True)
        self._work, self._history = work, hashlib.sha256()

    def next(self, name: str, *inputs: object) -> Path:
        self._history.update(repr(inputs).encode())
        return self._work / f"{name}-{self._history.hexdigest()[:12]}"


def _once(path: Path, make: Callable[[Path], object]) -> Path:
    """Make a file or folder unless it exists. It takes its name only when it is whole."""
    if not path.exists():
        draft = path.with_suffix(".new")
        shutil.rmtree(draft, ignore_errors=True)
        make(draft)
        draft.rename(path)
    return path
