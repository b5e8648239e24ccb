"""From a folder of scans to `Frames`: split by subject, with labels spread and virtual subjects."""

import zlib
from dataclasses import dataclass
from functools import partial
from itertools import chain, starmap
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from rich.progress import Progress

from sonocue.arrays import Floats, Image, Ints
from sonocue.encoder.preprocess import Canvas
from sonocue.errors import InputError
from sonocue.exam.protocol import NO_VIEW, Protocol
from sonocue.scans.format import UNLABELLED, ScanInfo, read_scan
from sonocue.screen.contact import in_contact
from sonocue.workers import map_numbers
from sonocue_train import virtual
from sonocue_train.columns import save_columns
from sonocue_train.frames import CANVASES
from sonocue_train.goals import Marks, goal_motions, marks_in
from sonocue_train.survey import Survey
from sonocue_train.volume import TooLargeError

_HELD_OUT_SHARE = 0.03
_HELD_OUT_OF_FEW = (4, 1 / 8)  # at least this many subjects, if they are no more than this share
_LEAST_CONSISTENCY = 0.5
_MOST_COPIES = 60  # of one scan, after which they teach little more

_Part = dict[str, NDArray[Any]]  # the columns of one scan, recorded or virtual


@dataclass(frozen=True)
class Split:
    """The scans, which of them are held out, and what the others say of the views."""

    folders: list[Path]
    infos: list[ScanInfo]
    held_out: list[bool]
    survey: Survey

    @classmethod
    def of(cls, folders: list[Path], protocol: Protocol) -> Split:
        infos, marks, views, negatives = [], [], len(protocol.views), False
        for folder in folders:
            scan = read_scan(folder)
            if scan.labels.min() < UNLABELLED or scan.labels.max() > views:
                raise InputError(f"Relabel {folder}: labels run from {UNLABELLED} to {views}.")
            infos.append(scan.info)
            marks.append(marks_in(scan.poses, scan.labels, views))
            negatives |= len(marks[-1]) == views or bool((scan.labels == views).any())
        sides = [protocol.side_index(info.side) for info in infos]
        held_out = _held_out(infos, marks, protocol)
        training = [n for n, held in enumerate(held_out) if not held]
        survey = Survey.of([marks[n] for n in training], [sides[n] for n in training], protocol)
        if not negatives:
            raise InputError(f"Nothing shows what is not a view: label some frames {NO_VIEW}.")
        return cls(folders, infos, held_out, survey)

    @property
    def training_subjects(self) -> int:
        return len({i.subject for i, out in zip(self.infos, self.held_out, strict=True) if not out})

    @property
    def simulated(self) -> bool:
        return all(info.simulated for info in self.infos)


def prepare(
    split: Split, protocol: Protocol, canvas: Canvas, extra: int, out: Path, progress: Progress
) -> None:
    """`extra` is about how many virtual frames to add."""
    copies = min(round(extra / virtual.FRAMES / split.held_out.count(False)), _MOST_COPIES)
    jobs = list(zip(split.folders, split.held_out, strict=True))
    made = map_numbers(
        partial(_parts, jobs, split.survey, protocol, canvas, copies), len(jobs), None
    )
    parts = chain.from_iterable(progress.track(made, len(jobs), description="Preparing frames"))
    out.mkdir()
    with (out / CANVASES).open("wb") as canvases:

        def stored(number: int, part: _Part) -> _Part:
            canvases.write(part.pop("canvases").data)
            return part | {"scan": np.full(len(part["poses"]), number)}

        save_columns(out, starmap(stored, enumerate(parts)))


def _parts(
    jobs: list[tuple[Path, bool]],
    survey: Survey,
    protocol: Protocol,
    canvas: Canvas,
    copies: int,
    number: int,
) -> list[_Part]:
    """One scan, and then the virtual subjects that are made from it."""
    folder, held_out = jobs[number]
    scan, views = read_scan(folder), len(protocol.views)
    side, marks = protocol.side_index(scan.info.side), marks_in(scan.poses, scan.labels, views)

    def part(canvases: Image, poses: Floats, marks: Marks, side: int, given: Ints | None) -> _Part:
        goals, count = goal_motions(poses, marks, views), len(poses)
        labels = np.full(count, UNLABELLED) if given is None else given.astype(np.int64)
        return {
            "canvases": canvases,
            "poses": poses.astype(np.float32),
            "labels": survey.spread(labels, goals),
            "goals": goals,
            "source": np.full(count, number),
            "side": np.full(count, side),
            "held_out": np.full(count, held_out),
            "recorded": np.full(count, given is not None),
            "marked": labels != UNLABELLED,
        }

    canvases = np.stack([canvas.fit(image, scan.info.size_mm) for image in np.asarray(scan.images)])
    parts = [part(canvases, scan.poses, marks, side, scan.labels)]
    touching = np.array([in_contact(image, canvas) for image in canvases])
    parts[0]["labels"][~touching] = scan.labels[~touching]  # a lifted probe shows no view
    if held_out or not (copies and marks and touching.any()):
        return parts
    try:
        original = virtual.Original(
            canvases[touching], scan.poses[touching], marks, scan.info.size_mm, canvas
        )
    except TooLargeError:
        return parts
    if not original.volume.consistency >= _LEAST_CONSISTENCY:
        return parts
    rng = np.random.default_rng([7, number])
    for copy in range(copies):
        flips = survey.flips if copy % 2 else None
        new = original.rescanned(flips, rng)
        if len(new.poses):
            new_side = side if flips is None else 1 - side
            parts.append(part(new.canvases, new.poses, new.marks, new_side, None))
    return parts


def _held_out(infos: list[ScanInfo], marks: list[Marks], protocol: Protocol) -> list[bool]:
    """Any real scan lets a bundle cue on people, so then it must be validated on people."""
    simulated, (fewest, share) = all(info.simulated for info in infos), _HELD_OUT_OF_FEW
    labelled = [info for info, own in zip(infos, marks, strict=True) if own]
    unseen, by_side = set[str](), {}
    for side in protocol.sides:
        by_side[side] = {i.subject for i in labelled if (i.side, i.simulated) == (side, simulated)}
        shuffled = sorted(by_side[side], key=lambda name: (zlib.crc32(name.encode()), name))
        count = max(_HELD_OUT_SHARE * len(shuffled), min(fewest, share * len(shuffled)), 1)
        unseen.update(shuffled[: round(count)])
    for side, subjects in by_side.items():
        if not subjects - unseen:
            kind = side if simulated else f"real {side}"
            raise InputError(
                f"Add {kind} scans: training and validation each need a labelled subject."
            )
    return [info.subject in unseen for info in infos]
