"""The simulation-only bundles that a technician has allowed to cue from this box's scanner."""

import hashlib
import threading
from pathlib import Path
from typing import Literal

from sonocue.bundle.manifest import CLIPS, Manifest
from sonocue.device.records import Record, read_record, set_aside_if_damaged, write_record

ALLOWED = "allowed.json"
_CHANGING = threading.Lock()


class _Allowed(Record):
    format: Literal[1] = 1
    bundles: tuple[str, ...] = ()


def is_allowed(state: Path, manifest: Manifest) -> bool:
    return not manifest.simulated or identity(manifest) in _read(state).bundles


def set_allowed(state: Path, manifest: Manifest, allowed: bool, *, mend: bool = False) -> None:
    """To `mend` is to start a damaged list afresh."""
    with _CHANGING:
        if mend:
            set_aside_if_damaged(state / ALLOWED, _Allowed)
        bundles = set(_read(state).bundles) - {identity(manifest)}
        bundles |= {identity(manifest)} if allowed else set()
        write_record(state / ALLOWED, _Allowed(bundles=tuple(sorted(bundles))))


def identity(manifest: Manifest) -> str:
    """The manifest holds every member's hash, so a retrained bundle must be allowed afresh.

    Self-test clips shape no cue, so a bundle that gains them stays allowed.
    """
    members = {name: digest for name, digest in manifest.members.items() if name != CLIPS}
    guiding = manifest.model_copy(update={"members": members})
    return hashlib.sha256(guiding.model_dump_json(exclude_defaults=True).encode()).hexdigest()


def _read(state: Path) -> _Allowed:
    return read_record(
        state / ALLOWED, _Allowed, "allow the model again on the page, or delete it."
    )
