"""What must be declared before recording, because no signal reveals it."""

from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, ValidationError, model_validator

from sonocue.arrays import Floats
from sonocue.errors import InputError, field_problem
from sonocue.exam.protocol import Protocol
from sonocue.scans.rigid import are_rigid

SUBJECT = r"^[A-Za-z0-9][A-Za-z0-9_-]{0,39}$"  # it names files

type _Three[T] = Annotated[list[T], Field(min_length=3, max_length=3)]
type _Four[T] = Annotated[list[T], Field(min_length=4, max_length=4)]


def is_rigid(pose: Floats) -> bool:
    return bool(are_rigid(pose[None], 2e-3)[0])


class Calibration(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    probe_to_marker: _Four[_Four[FiniteFloat]]
    force_to_probe: _Three[_Three[FiniteFloat]] | None = None

    @model_validator(mode="after")
    def _is_rigid(self) -> Calibration:
        if not is_rigid(np.array(self.probe_to_marker)):
            raise ValueError("probe_to_marker must be rigid and right-handed, row by row")
        turn = np.eye(4)
        turn[:3, :3] = self.force_to_probe or np.eye(3)
        if not is_rigid(turn):
            raise ValueError("force_to_probe must be a right-handed rotation")
        return self


class Setup(BaseModel):
    """It heads the journal, so that recovery needs nothing else."""

    model_config = ConfigDict(frozen=True)

    subject: str = Field(pattern=SUBJECT)
    side: str
    simulated: bool
    protocol: Protocol
    calibration: Calibration
    force: bool = False
    camera: bool = False


def read_model[Model: BaseModel](kind: type[Model], path: Path) -> Model:
    try:
        return kind.model_validate_json(path.read_bytes())
    except ValidationError as error:
        problem = field_problem(error.errors()[0])
        raise InputError(f"Correct the {kind.__name__.lower()} {path}: {problem}.") from error
