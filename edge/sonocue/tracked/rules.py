"""Where each task starts, in terms of landmarks on the skin. The anatomy is all in the data."""

import math
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

SHIPPED_RULES = Path(__file__).with_name("rules.json")
POSE_POINTS = 33  # that MediaPipe's pose model finds


def _sum_to_one[Key](weights: dict[Key, float]) -> dict[Key, float]:
    """Any other sum would make the point depend on where the camera is."""
    if not math.isclose(sum(weights.values()), 1, abs_tol=1e-6):
        raise ValueError("the weights must add up to 1")
    return weights


type Name = Annotated[str, Field(pattern=r"^\w{1,40}$")]
type Weights[Key] = Annotated[dict[Key, float], AfterValidator(_sum_to_one)]


class _Data(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Landmark(_Data):
    title: str = Field(max_length=80)
    hint: str = Field("", max_length=200)
    # For each side, a blend of the detector's points.
    detected: dict[str, Weights[Annotated[int, Field(ge=0, lt=POSE_POINTS)]]] = {}


class Rule(_Data):
    between: Weights[str]
    along_mm: float = Field(0, ge=-200, le=200)  # from there, along the axis
    turn_deg: float = 0  # about the beam, from +y lying along the axis


class Rules(_Data):
    version: Literal[1]
    landmarks: dict[Name, Landmark] = Field(min_length=2, max_length=8)
    apart_mm: tuple[Annotated[float, Field(gt=0)], float]  # the least and most between any two
    axis: tuple[str, str]  # from one landmark to another
    # Before any turn, `beside` lies towards +x of the axis on a side of 1, and -x on one of -1.
    sides: dict[str, Literal[-1, 1]] = Field(min_length=1)
    beside: str | None = None
    tasks: dict[str, Rule] = Field(min_length=1)

    @model_validator(mode="after")
    def _names_are_known(self) -> Rules:
        used = {*self.axis, *(name for rule in self.tasks.values() for name in rule.between)}
        if unknown := sorted((used | {self.beside or self.axis[0]}) - self.landmarks.keys()):
            raise ValueError(f"{unknown[0]!r} is not one of the landmarks")
        if len({*self.axis, self.beside}) < 3:
            raise ValueError("the two ends of axis, and beside, must be different landmarks")
        return self
