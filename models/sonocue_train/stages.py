"""Scans to bundle, stage by stage.

A finished stage leaves a file named for everything that went into it. So a second run skips what
is done, and a change of scans or recipe redoes just what it affects.
"""

import hashlib
import shutil
from collections.abc import Callable
from pathlib import Path

import torch
from rich.progress import Progress

from sonocue.bundle.archive import write_bundle
from sonocue.bundle.manifest import Manifest
from sonocue.encoder.onnx import OnnxEncoder
from sonocue.encoder.preprocess import Canvas
from sonocue.scans.format import read_protocol, read_scan, scan_folders
from sonocue_train.atlas import build_atlas
from sonocue_train.calibrate import validate
from sonocue_train.card import model_card
from sonocue_train.export import to_int8_onnx
from sonocue_train.frames import Frames, prepare
from sonocue_train.recipe import Recipe
from sonocue_train.student import distil
from sonocue_train.teacher import Learner, ScanTeacher, lessons


def build_bundle(root: Path, out: Path, work: Path, recipe: Recipe, progress: Progress) -> None:
    protocol, canvas, scans = read_protocol(root), Canvas(), scan_folders(root)
    out.parent.mkdir(parents=True, exist_ok=True)
    stages = _Stages(work)

    files = [
        (f.relative_to(root), f.stat().st_mtime_ns) for s in scans for f in sorted(s.iterdir())
    ]
    path = stages.next("frames", protocol, canvas, files)
    frames = Frames.open(_once(path, lambda to: prepare(scans, protocol, canvas, to, progress)))

    teacher, path = ScanTeacher(frames), stages.next("teacher", recipe.teacher_steps)
    teacher.learn(frames, recipe.teacher_steps, path, progress)
    path = stages.next("lessons")
    taught = torch.load(_once(path, lambda to: torch.save(lessons(teacher, frames, progress), to)))

    student, path = Learner(frames), stages.next("student", recipe.student_steps)
    student.load_state_dict(teacher.inheritance(), strict=False)
    distil(student, frames, taught, recipe.student_steps, path, progress)
    path = stages.next("int8")
    model = _once(
        path, lambda to: to.write_bytes(to_int8_onnx(student.encoder, frames))
    ).read_bytes()

    encoder, sides = OnnxEncoder(model), range(len(protocol.sides))
    states = recipe.atlas_states // len(sides)
    atlases = [build_atlas(encoder, frames, side, states, progress) for side in sides]
    validation = validate(encoder, student.encoder, taught[0], atlases, frames, protocol, progress)
    infos = [read_scan(scan).info for scan in scans]
    manifest = Manifest(
        serial=recipe.serial,
        simulated=all(info.simulated for info in infos),
        protocol=protocol,
        canvas=canvas,
        thresholds=validation.thresholds,
    )
    card = model_card(
        manifest, recipe, infos, frames, teacher.encoder, student.encoder, atlases, validation
    )
    write_bundle(out, manifest, model, atlases, card)
    out.with_name(f"{out.stem}.card.md").write_text(card, "utf-8")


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
