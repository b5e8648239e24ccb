"""Scans to bundle, stage by stage."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from rich.progress import Progress

from sonocue.bundle.archive import Bundle, open_bundle, write_bundle
from sonocue.encoder.preprocess import Canvas
from sonocue.errors import InputError
from sonocue.scans.format import read_protocol, scan_folders
from sonocue_train import cautions, cluster, school
from sonocue_train.card import examiner_card, policy_card, restated, with_section
from sonocue_train.clips import with_clips
from sonocue_train.examiner.stage import examine, export, shortfalls, train_examiner
from sonocue_train.frames import Frames
from sonocue_train.guidance import train_guidance
from sonocue_train.policy.stage import policy_cautions, tasks_of, train_policy
from sonocue_train.prepare import Split, prepare
from sonocue_train.recipe import Recipe
from sonocue_train.report import report
from sonocue_train.work import Work, once


def build_bundle(
    root: Path, out: Path, work: Work, recipe: Recipe, progress: Progress
) -> list[str]:
    """Write a bundle, its card and its report. Gives what its maker must be told about it."""
    start = open_bundle(recipe.start) if recipe.start else None
    stages = _Stages(root, start, work, recipe, progress)
    out.parent.mkdir(parents=True, exist_ok=True)
    match start, recipe.only:
        case Bundle() as kept, "clips":
            return stages.publish(stages.add_clips(kept, stages.frames()), out)
        case Bundle() as kept, "examiner":
            return stages.publish(stages.add_examiner(kept, stages.frames()), out)
        case Bundle() as kept, "policy":
            return stages.publish(stages.add_policy(kept), out)

    split, frames = stages.split, stages.frames()
    bundle = train_guidance(start, stages.protocol, split, frames, recipe, work, progress)
    bundle = stages.add_clips(bundle, frames)
    if recipe.examiner_steps:
        bundle = stages.add_examiner(bundle, frames)
    if recipe.policy_steps:
        bundle = stages.add_policy(bundle)
    warnings = stages.publish(bundle, out) + (cautions.since(start, bundle) if start else [])
    if cluster.is_leader():
        page = report(bundle, split, frames, warnings, progress)
        out.with_name(f"{out.stem}.report.html").write_text(page, "utf-8")
    return warnings


class _Stages:
    """What one run's stages share, and what they have found to warn of."""

    def __init__(
        self, root: Path, start: Bundle | None, work: Work, recipe: Recipe, progress: Progress
    ) -> None:
        """What cannot be trained is refused here, before any long work."""
        protocol, canvas, scans = read_protocol(root), Canvas(), scan_folders(root)
        if start and (start.manifest.protocol, start.manifest.canvas) != (protocol, canvas):
            raise InputError(
                f"{recipe.start} has other views than these scans: give it scans of its own."
            )
        self.protocol, self.split = protocol, Split.of(scans, protocol)
        school.check(recipe)
        self._tasks = tasks_of(protocol, recipe.sweep)
        self._work, self._recipe, self._progress = work, recipe, progress
        self._gaps, self._warnings = list[str](), list[str]()

        files = [
            (f.relative_to(root), f.stat().st_mtime_ns) for s in scans for f in sorted(s.iterdir())
        ]
        virtual = 0 if recipe.only else recipe.virtual_frames
        # A policy needs no frames, but this is how every later stage depends on the scans.
        self._frames_path = work.next("frames", protocol, canvas, files, virtual)
        self._prepare = partial(prepare, self.split, protocol, canvas, virtual, progress=progress)

    def frames(self) -> Frames:
        return Frames.open(once(self._frames_path, self._prepare), Canvas().shape)

    def add_clips(self, bundle: Bundle, frames: Frames) -> Bundle:
        unseen = np.flatnonzero(frames.held_out | (self._recipe.only == "clips"))
        bundle, self._gaps = with_clips(bundle, frames, unseen, self._progress)
        return bundle

    def add_examiner(self, bundle: Bundle, frames: Frames) -> Bundle:
        """A poor one is left out."""
        recipe = self._recipe
        inputs = bundle.manifest.members, recipe.examiner_steps, recipe.examiner_groups
        checkpoint = self._work.next("examiner", *inputs)
        learner = train_examiner(bundle, frames, recipe, checkpoint, self._progress)
        rights = examine(learner, frames)
        if poor := shortfalls(rights):
            why = (
                f"The examiner was left out, because {poor}: train it for longer, or on more scans."
            )
            if recipe.only:
                raise InputError(why)
            self._warnings.append(why)
            return bundle
        section = examiner_card(self.split.infos, frames, recipe, learner, rights)
        return replace(self._extended(bundle, section), examiner=export(learner, frames))

    def add_policy(self, bundle: Bundle) -> Bundle:
        split, recipe = self.split, self._recipe
        policy, examples, figures = train_policy(
            bundle, split, self._tasks, recipe, self._work, self._progress
        )
        used = [split.infos[number] for number in np.unique(examples.scan)]
        self._warnings += policy_cautions(figures, len(split.infos) - len(used))
        section = policy_card(used, examples, recipe, policy.terms, figures)
        return replace(self._extended(bundle, section), policy_model=policy.model)

    def publish(self, bundle: Bundle, out: Path) -> list[str]:
        """Write it and its card, and give the warnings."""
        manifest = bundle.manifest.model_copy(update={"serial": self._recipe.serial})
        bundle = replace(bundle, manifest=manifest, card=restated(bundle.card, manifest))
        warnings = cautions.refusals(bundle, self._gaps) + self._warnings
        warnings += cautions.withheld_tilts(bundle)
        if self._recipe.only in (None, "policy"):
            warnings += cautions.still_labels(bundle, self.split.survey)
        if cluster.is_leader():
            write_bundle(out, bundle)
            out.with_name(f"{out.stem}.card.md").write_text(bundle.card, "utf-8")
        return warnings

    def _extended(self, bundle: Bundle, section: str) -> Bundle:
        """A simulated examiner or policy gives cues too, and a real one makes no encoder real."""
        simulated = bundle.manifest.simulated or self.split.simulated
        manifest = bundle.manifest.model_copy(update={"simulated": simulated})
        return replace(bundle, manifest=manifest, card=with_section(bundle.card, section))
