"""One evaluation: which guide, on what, under which protocol."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from sonocue.bundle.archive import open_bundle
from sonocue.errors import InputError, require_one_of
from sonocue.evaluation import collar, replay
from sonocue.evaluation.draw import draw_case
from sonocue.evaluation.figures import Outcome
from sonocue.guide import Guide
from sonocue.phantom.cohorts import COHORTS
from sonocue.phantom.subject import POPULATIONS
from sonocue.planner.planner import named_planner

PROTOCOLS = ("collar", "replay")


@dataclass(frozen=True)
class Study:
    protocol: str = "collar"
    planner: str = "default"
    horizon: int = 3
    cohort: str = "default"
    population: str = "test"
    seed: int = 0
    bundle: Path | None = None
    scans: Path | None = None

    def __post_init__(self) -> None:
        require_one_of("protocol", self.protocol, PROTOCOLS)
        require_one_of("cohort", self.cohort, COHORTS)
        require_one_of("population", self.population, POPULATIONS)
        named_planner(self.planner, self.horizon)
        if self.scans and self.protocol != "replay":
            raise InputError("An operator cannot move in a recorded scan: add --protocol replay.")

    def episode(self, number: int) -> Outcome:
        """The result depends only on the study and the number, so any process may run it."""
        guide = _guide(self)
        if self.scans:
            return replay.on_scans(guide, number, self.seed, self.scans)
        if self.protocol == "replay":
            return replay.on_phantom(guide, number, self.seed, self.cohort, self.population)
        case = draw_case(number, self.seed, self.cohort, self.population)
        return collar.judge(case, list(collar.play(guide, case)))


@lru_cache(maxsize=1)
def _guide(study: Study) -> Guide:
    return Guide(open_bundle(study.bundle), named_planner(study.planner, study.horizon))
