"""What a bundle says about itself."""

import operator
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, PositiveInt, model_validator

from sonocue.encoder.preprocess import Canvas
from sonocue.exam.protocol import Protocol
from sonocue.guidance.cues import Axis

FORMAT = 1
MANIFEST, ENCODER, CARD, CLIPS = "manifest.json", "encoder.onnx", "card.md", "clips.npz"
EXAMINER = "examiner-look.onnx", "examiner-compare.onnx"
POLICY = "policy.onnx"
Tolerance = Annotated[tuple[PositiveFloat, ...], Field(min_length=6, max_length=6)]


class Thresholds(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    recognised: float = Field(ge=-1, le=1, description="The least cosine to a stored state")
    tolerances: dict[str, Tolerance] = Field(
        description="For each view, how far its frames typically lie from its middle on each axis"
    )
    withheld: tuple[Literal[Axis.FAN, Axis.ROCK], ...] = Field(
        default=(),
        exclude_if=operator.not_,
        description="Tilts that the model could not be shown to judge, and so never plans",
    )


class Manifest(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    format: Literal[1] = 1
    serial: PositiveInt
    simulated: bool = Field(description="True if no real scan went into it")
    protocol: Protocol
    canvas: Canvas
    thresholds: Thresholds
    members: dict[str, str] = Field(default={}, description="Each file's SHA-256")

    @model_validator(mode="after")
    def _every_view_has_a_tolerance(self) -> Manifest:
        if self.thresholds.tolerances.keys() != self.protocol.views.keys():
            raise ValueError("each view needs a tolerance")
        return self
