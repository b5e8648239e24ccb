"""The bundle file: a zip of data, with a hash for each member."""

import shutil
import tempfile
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from zipfile import ZIP_ZSTANDARD, ZipFile, ZipInfo

from sonocue.bundle.manifest import CARD, CLIPS, ENCODER, EXAMINER, MANIFEST, POLICY, Manifest
from sonocue.bundle.members import open_members
from sonocue.device.files import file_hash
from sonocue.encoder.examiner import Examiner
from sonocue.encoder.provider import Provider
from sonocue.encoder.runtimes import Encoder, open_encoder
from sonocue.errors import InputError, one_line
from sonocue.planner.atlas import Atlas
from sonocue.tracked.policy import Policy

DEMO_BUNDLE = Path(__file__).parent / "demo" / "carotid.sonocue"


@dataclass(frozen=True)
class Bundle:
    manifest: Manifest
    encoder: Encoder
    atlases: tuple[Atlas, ...]  # one for each of the protocol's sides
    card: str
    examiner: Examiner | None = None
    clips: bytes | None = None  # still packed, since only the self-test reads them
    policy_model: bytes | None = None  # likewise, since only tracked mode runs it

    @cached_property
    def policy(self) -> Policy | None:
        return Policy(self.policy_model) if self.policy_model else None


def write_bundle(path: Path, bundle: Bundle) -> None:
    """The file appears whole or not at all."""
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        folder = Path(scratch)
        (folder / ENCODER).write_bytes(bundle.encoder.model)
        (folder / CARD).write_text(bundle.card, "utf-8")
        if bundle.examiner:
            for name, model in zip(EXAMINER, bundle.examiner.models, strict=True):
                (folder / name).write_bytes(model)
        if bundle.clips:
            (folder / CLIPS).write_bytes(bundle.clips)
        if bundle.policy_model:
            (folder / POLICY).write_bytes(bundle.policy_model)
        for side, atlas in enumerate(bundle.atlases):
            atlas.save(folder / f"atlas-{side}")
        files = sorted(file for file in folder.rglob("*") if file.is_file())
        members = {file.relative_to(folder).as_posix(): file_hash(file) for file in files}
        manifest = bundle.manifest.model_copy(update={"members": members})
        (folder / MANIFEST).write_text(manifest.model_dump_json(indent=2), "utf-8")
        with ZipFile(folder / "bundle", "w") as archive:
            for name in (MANIFEST, *members):
                _pack(archive, name, folder / name)
        shutil.move(folder / "bundle", path)


def _pack(archive: ZipFile, name: str, file: Path) -> None:
    member = ZipInfo(name)  # undated, so that equal contents give equal files
    member.compress_type, member.compress_level = ZIP_ZSTANDARD, 19
    member.file_size = file.stat().st_size
    with file.open("rb") as source, archive.open(member, "w") as packed:
        shutil.copyfileobj(source, packed)


def open_bundle(path: Path | str | None = None, provider: Provider = "cpu") -> Bundle:
    """Unpack, check and map a bundle. With no path, the demo bundle."""
    path = DEMO_BUNDLE if path is None else Path(path)
    try:
        # The mappings outlive the folder, so nothing is left behind and nothing can change them.
        with open_members(path) as members, tempfile.TemporaryDirectory() as scratch:
            members.unpack(Path(scratch))
            return open_folder(Path(scratch), members.manifest, provider)
    except (OSError, InputError) as error:
        raise InputError(f"Cannot open {path}: {one_line(error).rstrip('.')}.") from error


def open_folder(folder: Path, manifest: Manifest, provider: Provider = "cpu") -> Bundle:
    """Map an unpacked bundle, whose hashes must have been checked."""
    sides = range(len(manifest.protocol.sides))
    examiner = [(folder / name).read_bytes() for name in EXAMINER if name in manifest.members]
    return Bundle(
        manifest,
        open_encoder((folder / ENCODER).read_bytes(), provider),
        tuple(Atlas.open(folder / f"atlas-{side}") for side in sides),
        (folder / CARD).read_text("utf-8"),
        Examiner(*examiner) if len(examiner) == len(EXAMINER) else None,
        (folder / CLIPS).read_bytes() if CLIPS in manifest.members else None,
        (folder / POLICY).read_bytes() if POLICY in manifest.members else None,
    )


def bundle_id(path: Path) -> str:
    """What a box calls this bundle. Signing does not change it."""
    with open_members(path) as members:
        return members.id
