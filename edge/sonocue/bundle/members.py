"""Read a bundle's members as bytes, trusting neither their names nor their stated sizes."""

import copy
import hashlib
import json
import re
import stat
import zlib
from collections.abc import Iterator
from compression.zstd import ZstdError
from contextlib import contextmanager
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZIP_ZSTANDARD, BadZipFile, ZipFile, ZipInfo

from sonocue.bundle.manifest import CARD, ENCODER, FORMAT, MANIFEST, Manifest
from sonocue.errors import InputError, TooLargeError, one_line

MAX_UNPACKED_BYTES = 4 << 30
_MOST_MEMBERS = 1000
_MOST_TEXT_BYTES = 256 << 10
_CHUNK_BYTES = 16 << 10  # small, since early 3.14 releases expand at once all that they read
_NAME = re.compile(r"[\w-][\w.-]{0,99}(/[\w-][\w.-]{0,99}){0,3}", re.ASCII)
_ZIP_ERRORS = BadZipFile, zlib.error, ZstdError, EOFError, NotImplementedError, ValueError


@contextmanager
def open_members(path: Path) -> Iterator[Members]:
    with path.open("rb") as file:
        try:
            with ZipFile(file) as archive:
                yield Members(archive)
        except InputError:
            raise
        except _ZIP_ERRORS as error:
            raise _malformed(one_line(error)) from error


class Members:
    """A zip whose list of members is sound, and agrees with its manifest."""

    def __init__(self, archive: ZipFile) -> None:
        self._archive, listed = archive, archive.infolist()
        for member in listed:
            _check_entry(member)
        self._members = {m.filename: m for m in listed if not m.is_dir()}
        if len({member.filename for member in listed}) < len(listed):
            raise _malformed("two members have the same name")
        self.unpacked_bytes = sum(member.file_size for member in listed)
        if self.unpacked_bytes > MAX_UNPACKED_BYTES or len(listed) > _MOST_MEMBERS:
            raise TooLargeError(
                f"The bundle unpacks to more than {MAX_UNPACKED_BYTES >> 30} GiB or "
                f"{_MOST_MEMBERS:,} files: train one with fewer --atlas-states."
            )
        if MANIFEST not in self._members:
            raise _malformed(f"it has no {MANIFEST}")
        text = b"".join(self._chunks(self._members[MANIFEST]))
        self.id, self.manifest = manifest_id(text), parse_manifest(text)
        hashed = self.manifest.members.keys()
        if missing := (hashed | {CARD, ENCODER}) - (self._members.keys() - {MANIFEST}):
            raise _malformed(f"it lacks {min(missing)[:80]!r}")
        if unlisted := self._members.keys() - hashed - {MANIFEST}:
            raise _malformed(f"its manifest does not list {min(unlisted)}")
        if any(parent.as_posix() in self._members for n in hashed for parent in Path(n).parents):
            raise _malformed("a file and a folder have the same name")

    def card(self) -> str:
        return b"".join(self._checked(CARD)).decode(errors="replace")

    def check(self) -> None:
        """Every member's size and hash, with nothing written."""
        for name in self._members:
            for _ in self._checked(name):
                pass

    def unpack(self, folder: Path) -> None:
        for name in self._members:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            with (folder / name).open("xb") as file:
                file.writelines(self._checked(name))

    def _checked(self, name: str) -> Iterator[bytes]:
        member, digest = copy.copy(self._members[name]), hashlib.sha256()
        if name != MANIFEST:
            del member.CRC  # the hash does its job, and a failure here would hide the cause
        for chunk in self._chunks(member):
            digest.update(chunk)
            yield chunk
        if name != MANIFEST and digest.hexdigest() != self.manifest.members[name]:
            raise InputError(
                f"The bundle's {name} does not match its hash: copy it again, or make it afresh."
            )

    def _chunks(self, member: ZipInfo) -> Iterator[bytes]:
        left, roomy = member.file_size, copy.copy(member)
        roomy.file_size += 1  # or zipfile would silently drop whatever is over
        with self._archive.open(roomy) as stream:
            while chunk := stream.read(_CHUNK_BYTES):
                if (left := left - len(chunk)) < 0:
                    raise TooLargeError(
                        f"The bundle's {member.filename} unpacks to more than the "
                        f"{member.file_size:,} bytes that it states: make the bundle afresh."
                    )
                yield chunk


def manifest_id(text: bytes) -> str:
    """The manifest holds every other member's hash, so this names the whole bundle."""
    return hashlib.sha256(text).hexdigest()[:16]


def parse_manifest(text: bytes) -> Manifest:
    try:
        fields = json.loads(text)
        stated = fields.get("format") if isinstance(fields, dict) else None
        if not (isinstance(stated, int) and stated > FORMAT):
            return Manifest.model_validate_json(text)  # stricter than `json` about Unicode
    except (ValueError, RecursionError) as error:
        raise _malformed(one_line(error)) from error
    raise InputError(
        f"The bundle's format is {stated}, and this release reads {FORMAT}: upgrade sonocue first."
    )


def _check_entry(member: ZipInfo) -> None:
    name, kind = member.orig_filename, stat.S_IFMT(member.external_attr >> 16)
    if not _NAME.fullmatch(name.removesuffix("/")) or name != member.filename:
        raise InputError(
            f"The bundle has a member named {name[:80]!r}, which could leave its folder: "
            "do not use it, and tell whoever made it."
        )
    if kind not in (0, stat.S_IFREG, stat.S_IFDIR):
        raise _malformed(f"{name} is a link or a device")
    encrypted = member.flag_bits & 1
    if encrypted or member.compress_type not in (ZIP_STORED, ZIP_DEFLATED, ZIP_ZSTANDARD):
        raise _malformed(f"{name} is encrypted, or compressed in an unknown way")
    if member.header_offset < 0:
        raise _malformed(f"{name} starts before the file does")
    if name in (MANIFEST, CARD) and member.file_size > _MOST_TEXT_BYTES:
        raise _malformed(f"{name} is over {_MOST_TEXT_BYTES >> 10} KiB")


def _malformed(why: str) -> InputError:
    return InputError(
        f"The file is not a bundle that this sonocue can use ({why[:200]}): "
        "copy it again, or make one with `sonocue train`."
    )
