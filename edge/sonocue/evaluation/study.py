"""One evaluation: on what, under which protocol."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from sonocue.bundle.archive import open_bundle
from sonocue.errors import InputError, require_one_of
from sonocue.evaluation import collar, follow_up, replay, robot, trials
from sonocue.evaluation.draw import draw_case
from sonocue.evaluation.figures import Outcome, Still
from sonocue.evaluation.methods import TRACKED, Method
from sonocue.guide import NO_EXAMINER, Guide
from sonocue.phantom.cohorts import COHORTS
from sonocue.phantom.protocol import require_carotid
from sonocue.phantom.subject import POPULATIONS
from sonocue.tracked.guide import TrackedGuide

PROTOCOLS = ("collar", "replay", "follow-up", "robot")
# Where another setting beat a method's default, on validation subjects.
_TUNED_FOR_COLLAR = {"paper": {"gain": 0.6, "reversal_weight": 0.02}, "best-scan": {"gain": 1.6}}
_open_once = cache(open_bundle)


@dataclass(frozen=True)
class Study:
    """An episode depends only on the study and its number, so any process may run it."""

    protocol: str = "collar"
    cohort: str = "default"
    population: str = "test"
    seed: int = 0
    bundle: Path | None = None
    scans: Path | None = None
    absolute: Path | None = None  # a bundle whose policy learnt with no anchor

    def __post_init__(self) -> None:
        require_one_of("protocol", self.protocol, PROTOCOLS)
        require_one_of("cohort", self.cohort, COHORTS)
        require_one_of("population", self.population, POPULATIONS)
        if self.scans and self.protocol != "replay":
            raise InputError("An operator cannot move in a recorded scan: add --protocol replay.")
        if not self.scans:
            require_carotid(_open_once(self.bundle).manifest.protocol)
        if self.protocol == "follow-up" and not _open_once(self.bundle).examiner:
            raise InputError(NO_EXAMINER)

    @property
    def source(self) -> str:
        return str(self.scans or f"phantom {self.population} subjects, {self.cohort} cohort")

    def method(self, name: str, **settings: float) -> Method:
        """At its best for this protocol, but for these settings."""
        if self.protocol == "robot" and name != TRACKED:
            raise InputError("Only the tracked planner can drive a robot: add --planner tracked.")
        if name == TRACKED and self.protocol not in ("robot", "collar"):
            raise InputError("The tracked planner needs a tracker: use --protocol robot or collar.")
        tuned = _TUNED_FOR_COLLAR.get(name, {}) if self.protocol == "collar" else {}
        return Method.of(name, **tuned | settings)

    def guide(self, method: Method) -> Guide:
        return _guide(self.bundle, method)

    def episode(self, methods: Sequence[Method], number: int) -> list[Outcome]:
        """How each method fares from the same start."""
        guides = [self.guide(method) for method in methods]
        if self.protocol == "replay":
            trial = self.trial(number)
            return [replay.judge(trial, replay.play(guide, trial)) for guide in guides]
        drawn = number, self.seed, self.cohort, self.population
        if self.protocol == "follow-up":
            return [follow_up.episode(guide, *drawn) for guide in guides]
        case = draw_case(*drawn)
        return [collar.judge(case, list(collar.play(guide, case))) for guide in guides]

    def conditions(self, wanted: Sequence[str]) -> list[str]:
        """Of the `robot` protocol: those wanted, or else all that can run."""
        for name in wanted:
            require_one_of("condition", name, robot.CONDITIONS)
        possible = [c for c in robot.CONDITIONS if self.absolute or robot.ABSOLUTE not in c]
        if not set(wanted) <= set(possible):
            raise InputError("Absolute poses need a policy of their own: give it with --absolute.")
        if self.absolute and _tracked(self.absolute).terms.anchored:
            raise InputError(f"{self.absolute} has an anchor: train one with --absolute-poses.")
        return list(dict.fromkeys(wanted)) or possible

    def runs(self, conditions: Sequence[str], number: int) -> list[Outcome]:
        """How one task goes under each condition, from the same start."""
        tasks = {t: v for t, v in robot.TASKS.items() if t in _tracked(self.bundle).terms.tasks}
        case = draw_case(number, self.seed, self.cohort, self.population, list(tasks.values()))
        task = list(tasks)[number % len(tasks)]
        drawn = case, task, robot.start_of(case, task)
        return [
            robot.by_hand(self.guide(Method()), *drawn)
            if name == robot.VIDEO
            else robot.by_robot(_tracked(self._bundle_for(name)), *drawn, robot.CONDITIONS[name])
            for name in conditions
        ]

    def _bundle_for(self, condition: str) -> Path | None:
        return self.absolute if robot.ABSOLUTE in condition else self.bundle

    def film(self, method: Method, number: int) -> list[Still]:
        """An episode again, as pictures."""
        if self.protocol == "replay":
            trial = self.trial(number)
            return replay.film(trial, replay.play(self.guide(method), trial))
        case = draw_case(number, self.seed, self.cohort, self.population)
        return collar.film(case, list(collar.play(self.guide(method), case)))

    def trial(self, number: int) -> replay.Trial:
        if self.scans:
            views = list(_open_once(self.bundle).manifest.protocol.views)
            return trials.in_scans(self.scans, views[number % len(views)], number, self.seed)
        return trials.on_phantom(number, self.seed, self.cohort, self.population)


@cache
def _guide(bundle: Path | None, method: Method) -> Guide:
    return method.guide(_open_once(bundle))


@cache
def _tracked(bundle: Path | None) -> TrackedGuide:
    return TrackedGuide(_open_once(bundle))
