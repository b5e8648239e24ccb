"""The small JSON files in which a box keeps what it has been told."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, ConfigDict, StringConstraints, ValidationError

from sonocue.device.files import replacing
from sonocue.errors import InputError, StorageError, field_problem

Name = Annotated[
    str,
    StringConstraints(
        strip_whitespace=True, min_length=1, max_length=60, pattern=r"^[^\x00-\x1f\x7f-\x9f]*$"
    ),
]


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


def read_record[R: Record](path: Path, kind: type[R], fix: str) -> R:
    """With no file, the defaults."""
    try:
        return kind.model_validate_json(path.read_bytes())
    except FileNotFoundError:
        return kind()
    except (OSError, ValidationError) as error:
        cause = error.strerror if isinstance(error, OSError) else field_problem(error.errors()[0])
        raise InputError(
            f"{path.name} is damaged or from a newer release ({cause}): {fix}"
        ) from error


def set_aside_if_damaged(path: Path, kind: type[Record]) -> None:
    """Make way for a fresh one. The old one is kept, since a newer release may want it back."""
    try:
        read_record(path, kind, "")
    except InputError:
        with suppress(OSError):  # writing the fresh one will say what is wrong
            path.replace(path.with_suffix(".damaged"))


def write_record(path: Path, record: BaseModel) -> None:
    write_private(path, record.model_dump_json(indent=2).encode())


def write_private(path: Path, data: bytes) -> None:
    try:
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        with replacing(path) as scratch:
            scratch.touch(0o600)
            scratch.write_bytes(data)
    except OSError as error:
        cause = os.strerror(error.errno or 0).lower()
        raise StorageError(f"{path.name} was not saved ({cause}): check the disk.") from error
