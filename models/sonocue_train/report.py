"""How a new bundle does on the subjects that training held out, as one page."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from rich.progress import Progress

from sonocue.arrays import Floats, Ints
from sonocue.bundle.archive import Bundle
from sonocue.evaluation import replay
from sonocue.evaluation.figures import summarise
from sonocue.evaluation.report.layout import template
from sonocue.geometry import COMMON_SCALE
from sonocue.guidance.cues import Axis
from sonocue.guide import Guide
from sonocue.scans.format import UNLABELLED
from sonocue_train.calibrate import unseen_rows
from sonocue_train.frames import Frames
from sonocue_train.prepare import Split

_TRIALS, _STARTS = 64, 8  # for each view, and the most of those in one scan
_MOST_FILMS = 6
_SURE = 0.8
_CLEAR_MM = 2.0  # or 6 degrees


@dataclass(frozen=True)
class Tally:
    count: int
    of: int


def report(
    bundle: Bundle, split: Split, frames: Frames, warnings: list[str], progress: Progress
) -> str:
    guide, views = Guide(bundle), list(bundle.manifest.protocol.views)
    trials = _trials(guide, split, frames)
    journeys = [replay.play(guide, t) for t in progress.track(trials, description="Replaying")]
    outcomes = list(map(replay.judge, trials, journeys, strict=True))
    failed = [n for n, outcome in enumerate(outcomes) if not outcome.success]

    rows = unseen_rows(frames)
    targets = np.arange(len(rows)) % len(views)
    chances, motions = _assessed(guide, frames, rows, targets, progress)
    labels, goals = frames.labels[rows], frames.goals[rows, targets]
    sure = (chances >= _SURE) & (labels != UNLABELLED)[:, None]
    shown = labels[:, None] == np.arange(len(views))
    clear, alike = np.abs(goals * COMMON_SCALE) >= _CLEAR_MM, goals * motions > 0
    planned = np.isfinite(motions)
    training = frames.recorded & ~frames.held_out
    return template(__package__, "report.html").render(
        manifest=bundle.manifest,
        warnings=warnings,
        examiner=bundle.examiner is not None,
        held_out=sorted({i.subject for i, h in zip(split.infos, split.held_out, strict=True) if h}),
        figures=summarise(outcomes) if outcomes else None,
        recognised=_tally(planned[:, 0], np.ones(len(rows), bool)),
        sure=_SURE,
        views={
            view: {
                "right": _tally(shown[:, n], sure[:, n]),
                "found": _tally(sure[:, n], shown[:, n]),
                "scans": len(np.unique(frames.scan[training & np.isfinite(frames.goals[:, n, 0])])),
                "labels": int(np.sum(training & frames.marked & (frames.labels == n))),
            }
            for n, view in enumerate(views)
        },
        axes={a: _tally(alike[:, a.component], (clear & planned)[:, a.component]) for a in Axis},
        scans=split.held_out.count(False),
        unsliced=_unsliced(split, frames),
        mirrored=split.survey.flips is not None,
        failures=[
            (trials[n], replay.film(trials[n], journeys[n]))
            for n in failed[:: 1 + len(failed) // _MOST_FILMS]
        ],
    )


def _trials(guide: Guide, split: Split, frames: Frames) -> list[replay.Trial]:
    protocol, canvas = guide.protocol, guide.bundle.manifest.canvas
    names, size_mm = dict(enumerate(protocol.labels)), (canvas.width_mm, canvas.depth_mm)

    def recording(number: int) -> replay.Recording:
        rows, info = np.flatnonzero(frames.source == number), split.infos[number]
        labels, poses = [names.get(label) for label in frames.labels[rows]], frames.poses[rows]
        return replay.Recording(
            info.subject, info.side, size_mm, poses, labels, lambda n: frames.canvases[rows[n]]
        )

    recordings = list(map(recording, np.flatnonzero(split.held_out)[:_TRIALS]))
    trials, rng = [], np.random.default_rng(0)
    for view in protocol.views:
        having = [r for r in recordings if 0 < r.labels.count(view) < len(r.labels)]
        for n in range(min(_TRIALS, _STARTS * len(having))):
            trials.append(replay.Trial.draw(having[n % len(having)], view, 0, rng))
    return trials


def _assessed(
    guide: Guide, frames: Frames, rows: Ints, targets: Ints, progress: Progress
) -> tuple[Floats, Floats]:
    """Each frame's probability of each view, and its plan, which is NaN if it has none."""
    protocol, canvas = guide.protocol, guide.bundle.manifest.canvas
    views, size_mm = list(protocol.views), (canvas.width_mm, canvas.depth_mm)
    seen = [
        guide.assess(frames.canvases[row], size_mm, protocol.sides[frames.side[row]], views[target])
        for row, target in progress.track(
            zip(rows, targets, strict=True), len(rows), description="Assessing frames"
        )
    ]
    chances = np.array([[one.views[view] for view in views] for one in seen])
    return chances, np.array([one.motion or [np.nan] * 6 for one in seen])


def _tally(right: NDArray[np.bool_], among: NDArray[np.bool_]) -> Tally:
    return Tally(int(np.sum(right & among)), int(among.sum()))


def _unsliced(split: Split, frames: Frames) -> list[str]:
    """The training scans that gave no virtual subject."""
    sliced = set(np.unique(frames.source[~frames.recorded]).tolist())
    scans = enumerate(zip(split.folders, split.held_out, strict=True))
    return [folder.name for n, (folder, held_out) in scans if not held_out and n not in sliced]
