"""What the page may ask for on its socket, and what each request does."""

from typing import Annotated, Literal

from pydantic import Field, TypeAdapter

from sonocue.exam.events import Begin, Message, Pick, Practise, Side, Word
from sonocue.guidance.cues import Axis, Cue
from sonocue.web.station import Station


class Read(Message):
    """Asks for one reading."""

    do: Literal["read"]


class TakeOver(Message):
    do: Literal["take_over"]
    manual: bool


class Move(Message):
    axis: Axis
    sign: Literal[-1, 1]
    size: Literal[1, 2, 3]


class Steer(Message):
    do: Literal["steer"]
    move: Move | None


Command = TakeOver | Steer | Begin | Side | Pick | Word | Practise
_MESSAGES: TypeAdapter[Read | Command] = TypeAdapter(
    Annotated[Read | Command, Field(discriminator="do")]
)


def parse(text: str) -> Read | Command:
    """Raises pydantic's ValidationError for anything else."""
    return _MESSAGES.validate_json(text)


def apply(command: Command, station: Station) -> None:
    """Raises InputError for a side or a view that the bundle lacks."""
    match command:
        case TakeOver():
            station.take_over(command.manual)
        case Steer(move=move):
            if move and not station.manual:
                station.take_over(True)
            station.steer(Cue(move.axis, move.sign, move.size) if move else None)
        case Side() | Pick():
            station.protocol.require(command.side, [command.view] if command.do == "pick" else [])
            station.ask(command)
        case _:
            station.ask(command)
