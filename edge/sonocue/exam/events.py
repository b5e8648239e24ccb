"""All that can happen to an exam: what the operator asks for, and what each frame shows."""

import datetime
from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel, ConfigDict

from sonocue.exam.record import SavedView
from sonocue.exam.touch import Touch
from sonocue.guidance.cues import Advice
from sonocue.guide import Look
from sonocue.screen.gate import Picture


class Message(BaseModel):
    """Something that a page may send."""

    model_config = ConfigDict(strict=True, extra="forbid", frozen=True)


class Begin(Message):
    do: Literal["begin"] = "begin"
    date: datetime.date


class Side(Message):
    do: Literal["side"] = "side"
    side: str


class Pick(Message):
    do: Literal["pick"] = "pick"
    side: str
    view: str


class Word(Message):
    do: Literal["confirm_side", "next", "repeat", "skip", "finish", "other_side", "dismiss"]


class Practise(Message):
    do: Literal["practice"] = "practice"
    on: bool


@dataclass(frozen=True)
class Return:
    saved: SavedView
    today: datetime.date
    practice: bool = False  # the view was saved in practice, and is of no real patient


type Request = Begin | Side | Pick | Word | Practise | Return


@dataclass(frozen=True)
class Seen:
    """One live frame, and what the guide and the checks made of it."""

    t: float
    picture: Picture
    advice: Advice
    look: Look | None = None
    touch: Touch = Touch.WAITING
    agrees: bool | None = None  # with the declared side
    contrary: bool = False
