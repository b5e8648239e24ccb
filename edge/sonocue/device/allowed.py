"""The simulation-only bundles that a technician has allowed to cue from this box's scanner."""

import hashlib
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from sonocue.bundle.manifest import CLIPS, Manifest
from sonocue.device.files import replacing
from sonocue.errors import InputError

_FILE = "allowed.json"


class _Allowed(BaseModel):
    model_config = ConfigDict(extra="forbid")

    format: Literal[1] = 1
    bundles: list[str] = []


def is_allowed(state: Path, manifest: Manifest) -> bool:
    return not manifest.simulated or _identity(manifest) in _read(state).bundles


def set_allowed(state: Path, manifest: Manifest, allowed: bool) -> None:
    bundles = set(_read(state).bundles) - {_identity(manifest)}
    bundles |= {_identity(manifest)} if allowed else set()
    state.mkdir(parents=True, exist_ok=True)
    with replacing(state / _FILE) as scratch:
        scratch.write_text(_Allowed(bundles=sorted(bundles)).model_dump_json(indent=2))


def _identity(manifest: Manifest) -> str:
    """The manifest holds every member's hash, so a retrained bundle must be allowed afresh.

    Self-test clips shape no cue, so a bundle that gains them stays allowed.
    """
    members = {name: digest for name, digest in manifest.members.items() if name != CLIPS}
    guiding = manifest.model_copy(update={"members": members})
    return hashlib.sha256(guiding.model_dump_json(exclude_defaults=True).encode()).hexdigest()


def _read(state: Path) -> _Allowed:
    try:
        return _Allowed.model_validate_json((state / _FILE).read_bytes())
    except FileNotFoundError:
        return _Allowed()
    except ValidationError as error:
        raise InputError(
            f"{state / _FILE} is damaged or from a newer release: delete it, and allow again."
        ) from error
