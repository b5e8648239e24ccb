"""Draw the subject, side and target of each episode."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sonocue.arrays import Floats
from sonocue.phantom.expert import examples
from sonocue.phantom.protocol import SIDES, VIEWS
from sonocue.phantom.subject import Subject


@dataclass(frozen=True)
class Case:
    subject: Subject
    target: str
    examples: Floats  # placements that show the target
    lacking: int  # how many subjects were passed over because they lack it
    seed: int


def draw_case(
    number: int,
    seed: int,
    cohort: str,
    population: str = "test",
    views: Sequence[str] = tuple(VIEWS),
) -> Case:
    """Episodes take the views and sides in turn, each on a subject of its own."""
    target, side = views[number % len(views)], SIDES[number // len(views) % len(SIDES)]
    rng = np.random.default_rng([seed, number])
    lacking = 0
    while True:
        subject = Subject(int(rng.integers(1 << 62)), side, cohort, population)
        if len(known := examples(subject, target)):
            return Case(subject, target, known, lacking, int(rng.integers(1 << 62)))
        lacking += 1
