"""What a bundle must pass before a box will hold it, in order."""

import shutil
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from errno import EDQUOT, ENOSPC
from pathlib import Path

from sonocue.bundle.manifest import Manifest
from sonocue.bundle.members import open_members
from sonocue.bundle.signature import verify
from sonocue.bundle.trial import Verdict, run_trial
from sonocue.encoder.provider import Provider
from sonocue.errors import InputError, StorageError, TooLargeError

MAX_PACKED_BYTES = 1 << 30
RESERVE_BYTES = 256 << 20  # an update must leave room for saved views


@dataclass(frozen=True)
class Admitted:
    id: str
    manifest: Manifest
    key: str
    verdict: Verdict


def admit(
    file: Path, folder: Path, keys: Collection[str], serials: Mapping[str, int], provider: Provider
) -> Admitted:
    """Check a file, and unpack it into a new folder. `serials` are the box's own, by id."""
    require_size(file.stat().st_size)
    key = verify(file, keys)
    with open_members(file) as members:
        require_newer(members.id, members.manifest.serial, serials)
        require_room(folder.parent, members.unpacked_bytes)
        members.unpack(folder)
    verdict = run_trial(folder, provider)
    if verdict.failure:
        raise InputError(verdict.failure)
    return Admitted(members.id, members.manifest, key, verdict)


def require_size(packed_bytes: int) -> None:
    if packed_bytes > MAX_PACKED_BYTES:
        raise TooLargeError(
            f"The bundle is over the {MAX_PACKED_BYTES >> 30} GiB that a box takes: "
            "train one with fewer --atlas-states."
        )


def require_newer(bundle_id: str, serial: int, serials: Mapping[str, int]) -> None:
    """The very same bundle may come again, so that a push is safe to repeat."""
    if bundle_id not in serials and serial <= (highest := max(serials.values(), default=0)):
        raise InputError(
            f"The bundle's serial number is {serial}, and the box already holds {highest}: "
            "make one with a higher --serial, or roll back."
        )


def require_room(folder: Path, size_bytes: int) -> None:
    if (short := size_bytes + RESERVE_BYTES - shutil.disk_usage(folder).free) > 0:
        raise StorageError(
            f"The disk has too little room for the bundle: free {short // 10**6 + 1:,} MB, "
            "for example by deleting saved views."
        )


@contextmanager
def disk_errors() -> Iterator[None]:
    """Puts a failed write in plain words, and leaves its path out."""
    try:
        yield
    except OSError as error:
        if error.errno in (ENOSPC, EDQUOT):
            raise StorageError(
                "The disk filled up during the update: delete some saved views, and try again."
            ) from error
        raise StorageError(
            f"The disk failed during the update ({error.strerror}): ask a technician to check it."
        ) from error
