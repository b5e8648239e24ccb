"""Scans to bundle, stage by stage."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np
from rich.progress import Progress

from sonocue.bundle.archive import Bundle, open_bundle, write_bundle
from sonocue.bundle.manifest import Manifest
from sonocue.bundle.selftest import self_test
from sonocue.encoder.litert import LiteRtEncoder
from sonocue.encoder.onnx import OnnxEncoder
from sonocue.encoder.preprocess import Canvas
from sonocue.errors import InputError
from sonocue.exam.protocol import Protocol
from sonocue.scans.format import read_protocol, scan_folders
from sonocue_train import cluster, school
from sonocue_train.atlas import build_atlas, encode_rows
from sonocue_train.calibrate import temper, thresholds, unseen_rows
from sonocue_train.card import examiner_card, model_card, policy_card, renumbered, with_section
from sonocue_train.clips import with_clips
from sonocue_train.examiner.stage import examine, export, shortfalls, train_examiner
from sonocue_train.export import export_encoder
from sonocue_train.fidelity import Fidelity
from sonocue_train.frames import Frames
from sonocue_train.learner import outputs
from sonocue_train.policy.stage import policy_cautions, tasks_of, train_policy
from sonocue_train.prepare import Split, prepare
from sonocue_train.recipe import Recipe
from sonocue_train.report import report
from sonocue_train.work import Work, once


def build_bundle(
    root: Path, out: Path, work: Work, recipe: Recipe, progress: Progress
) -> list[str]:
    """Write a bundle, its card and its report. Gives what its maker must be told about it."""
    protocol, canvas, scans = read_protocol(root), Canvas(), scan_folders(root)
    start = open_bundle(recipe.start) if recipe.start else None
    if start and (start.manifest.protocol, start.manifest.canvas) != (protocol, canvas):
        raise InputError(
            f"{recipe.start} has other views than these scans: give it scans of its own."
        )
    split = Split.of(scans, protocol)
    school.check(recipe)
    tasks_of(protocol, recipe.sweep)
    out.parent.mkdir(parents=True, exist_ok=True)

    files = [
        (f.relative_to(root), f.stat().st_mtime_ns) for s in scans for f in sorted(s.iterdir())
    ]
    kept = start if recipe.clips_only or recipe.examiner_only or recipe.policy_only else None
    virtual = 0 if kept else recipe.virtual_frames
    path = work.next("frames", protocol, canvas, files, virtual)

    @cache
    def frames() -> Frames:  # a policy alone needs none
        once(path, partial(prepare, split, protocol, canvas, virtual, progress=progress))
        return Frames.open(path, canvas.shape)

    bundle = kept or _guidance(start, protocol, split, frames(), recipe, work, progress)
    gaps, warnings = list[str](), list[str]()
    if recipe.clips_only or not kept:
        unseen = np.flatnonzero(frames().held_out | recipe.clips_only)
        bundle, gaps = with_clips(bundle, frames(), unseen, progress)
    manifest = bundle.manifest.model_copy(update={"serial": recipe.serial})
    bundle = replace(bundle, manifest=manifest, card=renumbered(bundle.card, manifest))
    if recipe.examiner_steps and not recipe.clips_only:
        bundle, warnings = _examined(bundle, split, frames(), recipe, work, progress)
    if recipe.policy_steps:
        policy, examples, figures = train_policy(bundle, split, recipe, work, progress)
        section = policy_card(split.infos, examples, recipe, policy.terms, figures)
        bundle = replace(_extended(bundle, split, section), policy_model=policy.model)
        warnings += policy_cautions(figures)
    warnings = _refusals(bundle, gaps) + warnings
    warnings += [
        f"The model will not plan a {axis}, since the held-out subjects do not show that it can "
        "judge one: scan more subjects, and tilt the probe both ways."
        for axis in bundle.manifest.thresholds.withheld
    ]
    if not kept:
        warnings += _cautions(start, bundle, split)

    if cluster.is_leader():
        write_bundle(out, bundle)
        out.with_name(f"{out.stem}.card.md").write_text(bundle.card, "utf-8")
        if not kept:
            page = report(bundle, split, frames(), warnings, progress)
            out.with_name(f"{out.stem}.report.html").write_text(page, "utf-8")
    return warnings


def _guidance(
    start: Bundle | None,
    protocol: Protocol,
    split: Split,
    frames: Frames,
    recipe: Recipe,
    work: Work,
    progress: Progress,
) -> Bundle:
    """The encoder, its atlases and its thresholds."""
    graduate = school.educate(start, frames, recipe, work, progress)
    temper(graduate.encoder, frames, split.training_subjects)
    path = work.next("int8")
    once(path, lambda to: to.write_bytes(export_encoder(graduate.encoder, frames)))
    encoder, most = OnnxEncoder(path.read_bytes()), recipe.atlas_states // len(protocol.sides)
    with ThreadPoolExecutor() as pool:
        build = partial(build_atlas, encoder, frames, most_states=most, progress=progress)
        atlases = list(pool.map(build, range(len(protocol.sides))))

    rows = unseen_rows(frames)
    exact, logits = (part.numpy() for part in outputs(graduate.encoder, frames, rows))
    answers = {"ONNX Runtime": encode_rows(encoder, frames, rows, progress, "Checking int8")}
    with suppress(InputError):  # a box asked for LiteRT then runs ONNX Runtime, as the card shows
        lite = LiteRtEncoder(encoder.model)
        answers["LiteRT"] = encode_rows(lite, frames, rows, progress, "Checking LiteRT")
    fidelity = {
        runtime: Fidelity.of(given, exact, frames.labels[rows], frames.side[rows], atlases)
        for runtime, given in {"torch": (exact, logits), **answers}.items()
    }
    for runtime in answers:
        fidelity[runtime].require_near(fidelity["torch"], runtime)

    states = answers["ONNX Runtime"][0]
    manifest = Manifest(
        serial=recipe.serial,
        simulated=split.simulated and (not start or start.manifest.simulated),
        protocol=protocol,
        canvas=Canvas(),
        thresholds=thresholds(states, frames.side[rows], atlases, split.survey, protocol),
    )
    taught = graduate.cosine_to_teacher(encoder, frames, progress)
    card = model_card(manifest, split.infos, frames, graduate, atlases, fidelity, taught)
    return Bundle(manifest, encoder, tuple(atlases), card)


def _examined(
    bundle: Bundle, split: Split, frames: Frames, recipe: Recipe, work: Work, progress: Progress
) -> tuple[Bundle, list[str]]:
    """The bundle with a new examiner, or as it was and why."""
    inputs = bundle.manifest.members, recipe.examiner_steps, recipe.examiner_groups
    learner = train_examiner(bundle, frames, recipe, work.next("examiner", *inputs), progress)
    rights = examine(learner, frames)
    if poor := shortfalls(rights):
        why = f"The examiner was left out, because {poor}: train it for longer, or on more scans."
        if recipe.examiner_only:
            raise InputError(why)
        return bundle, [why]
    section = examiner_card(split.infos, frames, recipe, learner, rights)
    return replace(_extended(bundle, split, section), examiner=export(learner, frames)), []


def _extended(bundle: Bundle, split: Split, section: str) -> Bundle:
    """A simulated examiner or policy gives cues too, and a real one makes no encoder real."""
    simulated = bundle.manifest.simulated or split.simulated
    manifest = bundle.manifest.model_copy(update={"simulated": simulated})
    return replace(bundle, manifest=manifest, card=with_section(bundle.card, section))


def _cautions(start: Bundle | None, bundle: Bundle, split: Split) -> list[str]:
    views = list(bundle.manifest.protocol.views)
    cautions = [
        f"The probe hardly moved while {views[view]} was labelled, so the model takes one pose for "
        "the whole view: label frames from all over it."
        for view in split.survey.pinpoints
    ]
    if start:
        cautions.append("If --start trained on a subject held out here, the report flatters.")
    if start and start.examiner and not bundle.examiner:
        cautions.append("--start had an examiner, and this has none: add one with --examiner-only.")
    if start and start.policy and not bundle.policy:
        cautions.append("--start had a policy, and this has none: add one with --policy-only.")
    return cautions


def _refusals(bundle: Bundle, gaps: list[str]) -> list[str]:
    try:
        self_test(bundle)
    except InputError as error:
        return [
            "It works with --bundle, but a box will refuse it as an update.",
            *([f"No self-test clip for {gap}." for gap in gaps] or [str(error)]),
            "Train for longer or on more scans, or give --clips-only more unseen scans.",
        ]
    return []
