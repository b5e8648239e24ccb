"""The bundle file: a zip of data, with a hash for each member."""

import hashlib
import json
import shutil
import tempfile
import zlib
from compression.zstd import ZstdError
from dataclasses import dataclass
from pathlib import Path
from zipfile import ZIP_ZSTANDARD, BadZipFile, ZipFile, ZipInfo

from sonocue.bundle.manifest import FORMAT, Manifest
from sonocue.encoder.examiner import Examiner
from sonocue.encoder.onnx import OnnxEncoder
from sonocue.errors import InputError, one_line
from sonocue.planner.atlas import Atlas

DEMO_BUNDLE = Path(__file__).parent / "demo" / "carotid.sonocue"
MAX_UNPACKED_BYTES = 4 << 30
_MANIFEST, _ENCODER, _CARD = "manifest.json", "encoder.onnx", "card.md"
_EXAMINER = "examiner-look.onnx", "examiner-compare.onnx"


@dataclass(frozen=True)
class Bundle:
    manifest: Manifest
    encoder: OnnxEncoder
    atlases: tuple[Atlas, ...]  # one for each of the protocol's sides
    card: str
    examiner: Examiner | None = None


def write_bundle(path: Path, bundle: Bundle) -> None:
    """The file appears whole or not at all."""
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        folder = Path(scratch)
        (folder / _ENCODER).write_bytes(bundle.encoder.model)
        (folder / _CARD).write_text(bundle.card, "utf-8")
        if bundle.examiner:
            for name, model in zip(_EXAMINER, bundle.examiner.models, strict=True):
                (folder / name).write_bytes(model)
        for side, atlas in enumerate(bundle.atlases):
            atlas.save(folder / f"atlas-{side}")
        files = sorted(file for file in folder.rglob("*") if file.is_file())
        members = {file.relative_to(folder).as_posix(): _sha256(file) for file in files}
        manifest = bundle.manifest.model_copy(update={"members": members})
        (folder / _MANIFEST).write_text(manifest.model_dump_json(indent=2), "utf-8")
        with ZipFile(folder / "bundle", "w") as archive:
            for name in (_MANIFEST, *members):  # undated, so that equal contents give equal files
                archive.writestr(ZipInfo(name), (folder / name).read_bytes(), ZIP_ZSTANDARD, 19)
        shutil.move(folder / "bundle", path)


def open_bundle(path: Path | str | None = None) -> Bundle:
    """Unpack, check and map a bundle. With no path, the demo bundle."""
    path = DEMO_BUNDLE if path is None else Path(path)
    try:
        # The mappings outlive the folder, so nothing is left behind and nothing can change them.
        with ZipFile(path) as archive, tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            manifest = _unpack(archive, folder)
            sides = range(len(manifest.protocol.sides))
            examiner = [(folder / n).read_bytes() for n in _EXAMINER if n in manifest.members]
            return Bundle(
                manifest,
                OnnxEncoder((folder / _ENCODER).read_bytes()),
                tuple(Atlas.open(folder / f"atlas-{side}") for side in sides),
                (folder / _CARD).read_text("utf-8"),
                Examiner(*examiner) if len(examiner) == len(_EXAMINER) else None,
            )
    except OSError as error:
        raise InputError(f"Cannot open the bundle {path}: {one_line(error)}.") from error
    except (BadZipFile, zlib.error, ZstdError, KeyError, ValueError, EOFError) as error:
        raise InputError(
            f"{path} is not a bundle that this sonocue can use ({one_line(error)}): "
            "copy it again, or make one with `sonocue train`."
        ) from error


def _unpack(archive: ZipFile, folder: Path) -> Manifest:
    if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
        raise ValueError(f"it unpacks to more than {MAX_UNPACKED_BYTES >> 30} GiB")
    fields = json.loads(archive.read(_MANIFEST))
    if isinstance(fields, dict) and fields.get("format") != FORMAT:
        raise ValueError(f"its format is {fields.get('format')}, and this release reads {FORMAT}")
    manifest = Manifest.model_validate(fields)
    for name, digest in manifest.members.items():
        if _sha256(Path(archive.extract(name, folder))) != digest:
            raise ValueError(f"{name} does not match its hash")
    return manifest


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
