"""A bundle on its way into the store."""

from collections.abc import Callable
from pathlib import Path

from sonocue.bundle.admit import disk_errors
from sonocue.bundle.model import Model
from sonocue.encoder.provider import Provider
from sonocue.errors import InputError, TooLargeError


class Upload:
    def __init__(self, file: Path, size: int, stage: Callable[[Path, Provider], Model]) -> None:
        self._file, self._size, self._stage, self._received = file, size, stage, 0
        file.touch()

    def write(self, chunk: bytes) -> None:
        if self._received + len(chunk) > self._size:
            raise TooLargeError(
                f"The upload ran past the {self._size:,} bytes that it stated: send it again."
            )
        with disk_errors(), self._file.open("ab") as file:
            file.write(chunk)
        self._received += len(chunk)

    def stage(self, provider: Provider) -> Model:
        """Check and self-test what has come, and make it the staged model."""
        if self._received < self._size:
            raise InputError(
                f"The upload stopped after {self._received:,} of {self._size:,} bytes: "
                "check the connection, and send it again."
            )
        with disk_errors():
            return self._stage(self._file, provider)
