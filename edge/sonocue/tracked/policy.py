"""The streaming flow policy of Bi et al., run by ONNX Runtime. Training calls these too."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from sonocue.arrays import Floats, Image
from sonocue.encoder.onnx import Encoding, open_session
from sonocue.errors import InputError, one_line
from sonocue.geometry import motion_between
from sonocue.tracked.sensed import Sensed

SWEEP = "sweep"
HISTORY = 24  # glimpses, the newest included
CHUNK_S = 1.0  # from τ = 0 to 1
STEP_S, STEPS = 0.1, 4  # only these first few of a chunk are ever used
LIFTED_S = 1.0  # after a longer gap between glimpses, the next is a new first contact
THUMBNAIL = 32, 32
TERMS = "sonocue"  # the key in the model's metadata


class Terms(BaseModel):
    """What a policy says about itself."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    format: Literal[1] = 1
    tasks: dict[str, str] = Field(description="Each task, and the view at which it ends")
    threshold: float = Field(gt=0, lt=1, description="The termination head's, for stopping")
    camera: bool = Field(description="True if it learnt from one")
    force: bool
    anchored: bool = Field(description="False only for the ablation with absolute poses")


@dataclass(frozen=True)
class Glimpse:
    """What is kept of one frame."""

    look: Floats
    thumbnail: Image
    pose: Floats  # in the tracker's frame


@dataclass(frozen=True)
class Answer:
    """Motions are from the newest glimpse's pose."""

    steps: Floats  # (STEPS, 6): where the probe should be after each
    remaining: Floats  # to the end of the task, or for a sweep to a point some way along it
    chance: float  # that the task is over


def look_of(encoding: Encoding) -> Floats:
    """The encoder's answers, each on a scale of about 1."""
    odds = np.log(encoding.views + 1e-3) / 3 + 1
    return np.concatenate([encoding.state * len(encoding.state) ** 0.5, odds], dtype=np.float32)


def thumbnail_of(photograph: Image | None) -> Image:
    if photograph is None:
        return np.zeros(THUMBNAIL, np.uint8)
    return np.asarray(cv2.resize(photograph, THUMBNAIL, interpolation=cv2.INTER_AREA), np.uint8)


class Policy:
    def __init__(self, model: bytes) -> None:
        try:
            self.model, self._session = model, open_session(model)
            stated = self._session.get_modelmeta().custom_metadata_map
            self.terms = Terms.model_validate_json(stated.get(TERMS, ""))
        except Exception as error:  # the runtime's errors share no narrower base
            raise InputError(
                f"The bundle's policy is unreadable ({one_line(error)[:200]}): upgrade sonocue, "
                "or make it afresh with `sonocue train --policy-only`."
            ) from error
        self.tasks = list(self.terms.tasks)

    def update(
        self, history: Sequence[Glimpse], anchor: Floats, sensed: Sensed, side: int, task: str
    ) -> Answer:
        """`history` ends with the frame that `sensed` is for. The flow starts at the newest pose,
        as far into the chunk as that frame is old."""
        glimpses = [history[-1]] * (HISTORY - len(history)) + list(history)
        origin = anchor if self.terms.anchored else np.eye(4)
        force_n = sensed.force_n if self.terms.force else None
        inputs = {
            "looks": np.stack([g.look for g in glimpses]),
            "thumbnails": np.stack([g.thumbnail for g in glimpses]) * self.terms.camera,
            "poses": np.linalg.inv(origin) @ np.stack([g.pose for g in glimpses]),
            "known": np.arange(HISTORY) >= HISTORY - len(history),
            "force": np.full(3, np.nan) if force_n is None else force_n,
            "start": motion_between(sensed.pose, sensed.newest),
            "progress": np.array(sensed.lag_s / CHUNK_S),
        }
        feed = {name: np.asarray(value, np.float32)[None] for name, value in inputs.items()}
        feed |= {"side": np.array([side]), "task": np.array([self.tasks.index(task)])}
        steps, remaining, chance = self._session.run(["steps", "remaining", "chance"], feed)
        return Answer(steps[0], remaining[0], chance.item())
