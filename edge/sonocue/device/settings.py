"""What a technician has chosen for this box."""

from typing import Annotated, Literal

from pydantic import StringConstraints

from sonocue.device.records import Name, Record
from sonocue.encoder.provider import Provider


class Settings(Record):
    format: Literal[1] = 1
    name: Name = "sonocue"
    grabber: Annotated[str, StringConstraints(min_length=1, max_length=255)] | None = None
    provider: Provider = "cpu"
