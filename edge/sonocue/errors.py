"""The error that a user can put right."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import Any


class InputError(ValueError):
    """Bad input. The message is one line that names the cause and the fix."""


class UnknownCallerError(InputError):
    pass


class ForbiddenError(InputError):
    pass


class ThrottledError(InputError):
    pass


class NotFoundError(InputError):
    pass


class BusyError(InputError):
    """It can be done, but not now."""


class TooLargeError(InputError):
    pass


class StorageError(InputError):
    pass


def require_one_of(kind: str, name: str, names: Collection[str]) -> None:
    if name not in names:
        raise InputError(f"There is no {kind} {name!r}: use one of {', '.join(names)}.")


def one_line(error: Exception) -> str:
    """A library's error, short enough to quote inside one of ours."""
    return " ".join(" ".join(str(error).splitlines()[:3]).split())


def field_problem(error: Mapping[str, Any]) -> str:
    """One of pydantic's errors, without the value at fault, which may be pixels or a password."""
    place = ".".join(map(str, error["loc"]))
    return f"{place}{': ' if place else ''}{error['msg'].removeprefix('Value error, ')}"


@contextmanager
def noting(faults: list[str]) -> Iterator[None]:
    """Gather the message of an InputError, and carry on."""
    try:
        yield
    except InputError as error:
        faults.append(str(error))
