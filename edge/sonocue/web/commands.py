"""What the page may ask for, and what each request does."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter

from sonocue.errors import InputError
from sonocue.guidance.cues import Axis, Cue
from sonocue.web.station import Station

MAX_COMMAND_BYTES = 512


class _Message(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid", frozen=True)


class Read(_Message):
    """Asks for one reading."""

    do: Literal["read"]


class Start(_Message):
    do: Literal["start"]
    side: str

    def apply(self, station: Station) -> None:
        if self.side not in station.sides:
            raise InputError(f"Unknown side: choose one of {', '.join(station.sides)}.")
        station.start(self.side)


class TakeOver(_Message):
    do: Literal["take_over"]
    manual: bool

    def apply(self, station: Station) -> None:
        station.take_over(self.manual)


class Move(_Message):
    axis: Axis
    sign: Literal[-1, 1]
    size: Literal[1, 2, 3]


class Steer(_Message):
    do: Literal["steer"]
    move: Move | None

    def apply(self, station: Station) -> None:
        if self.move is None:
            station.steer(None)
            return
        if not station.manual:
            station.take_over(True)
        station.steer(Cue(self.move.axis, self.move.sign, self.move.size))


Command = Read | Start | TakeOver | Steer
_COMMANDS: TypeAdapter[Command] = TypeAdapter(Annotated[Command, Field(discriminator="do")])


def parse(text: str) -> Command:
    """Raises pydantic's ValidationError for anything else."""
    return _COMMANDS.validate_json(text)
