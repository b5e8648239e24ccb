"""What a teacher makes of some of the frames, worked out once for the student to copy."""

from typing import NamedTuple

from torch import Tensor


class Lessons(NamedTuple):
    rows: Tensor  # of the frames, ascending
    states: Tensor  # unit vectors
    views: Tensor  # the probability of each label
