"""An exam as it stands. It is all frozen, so any thread may read it."""

import datetime
from dataclasses import dataclass
from enum import StrEnum, auto

from sonocue.exam.clip import Clip


class Stage(StrEnum):
    SIDE = auto()
    TOUCH = auto()
    PLACE = auto()
    SCANNING = auto()
    SUMMARY = auto()


class Problem(StrEnum):
    WRONG_END = auto()
    CONTRARY = auto()
    MIRRORED = auto()
    UNSURE = auto()


class Outcome(StrEnum):
    PENDING = auto()
    REACHED = auto()
    SKIPPED = auto()
    NOT_OBTAINED = auto()


@dataclass(frozen=True)
class Result:
    side: str
    view: str  # "lax_ica"
    title: str  # "Probable ICA, long axis"
    outcome: Outcome = Outcome.PENDING
    time_s: float | None = None  # of trying, up to the arrival if there was one
    tries: int = 0
    clip: Clip | None = None


@dataclass(frozen=True)
class SavedView:
    side: str
    view: str
    title: str
    date: datetime.date
    clip: Clip


@dataclass(frozen=True)
class Record:
    id: str
    date: datetime.date | None  # the browser's, so None if no page began the exam
    stage: Stage
    results: tuple[Result, ...] = ()
    problem: Problem | None = None
    going_home: bool = False
    returning: SavedView | None = None
