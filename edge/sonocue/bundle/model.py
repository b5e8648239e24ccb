"""One model in the store: what it says of itself, and the guide that it gives."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from sonocue.bundle.archive import DEMO_BUNDLE, open_bundle, open_folder
from sonocue.bundle.manifest import CARD, MANIFEST, Manifest
from sonocue.bundle.members import manifest_id, open_members, parse_manifest
from sonocue.bundle.record import DEMO, Entry
from sonocue.bundle.signature import key_id
from sonocue.device.files import file_hash
from sonocue.encoder.provider import Provider
from sonocue.errors import InputError
from sonocue.guide import Guide


@dataclass(frozen=True)
class Model:
    id: str
    manifest: Manifest | None  # None if its files are damaged
    card: str
    key_id: str | None


class DamagedError(InputError):
    pass


@cache
def demo_model() -> Model:
    with suppress(OSError, InputError), open_members(DEMO_BUNDLE) as members:
        return Model(DEMO, members.manifest, members.card(), None)
    return Model(DEMO, None, "", None)


def describe(store: Path, entry: Entry, *, whole: bool = False) -> Model:
    """Checks only the manifest and the card, unless asked for the `whole`."""
    if entry.id == DEMO:
        return demo_model()
    signer = key_id(entry.key) if entry.key else None
    with suppress(OSError, InputError):
        manifest = _intact(store, entry) if whole else _intact(store, entry, CARD)
        card = (store / entry.folder / CARD).read_text("utf-8", "replace")
        return Model(entry.id, manifest, card, signer)
    return Model(entry.id, None, "", signer)


def open_guide(store: Path, entry: Entry, provider: Provider) -> Guide:
    if entry.id == DEMO:
        return Guide(open_bundle(None, provider))
    return Guide(open_folder(store / entry.folder, _intact(store, entry), provider))


def _intact(store: Path, entry: Entry, *names: str) -> Manifest:
    """The manifest, once these members, or else all, are found to be as they were uploaded."""
    folder, name = store / entry.folder, MANIFEST
    with suppress(OSError):
        if manifest_id(text := (folder / MANIFEST).read_bytes()) == entry.id:
            manifest = parse_manifest(text)
            for name in names or manifest.members:
                if file_hash(folder / name) != manifest.members[name]:
                    break
            else:
                return manifest
    raise DamagedError(f"its {name} is damaged")
