"""Ed25519 signatures, kept in the zip's comment.

The comment has a fixed length and ends the file, so it is checked without parsing the zip. The
signature is its last part, and covers every byte before itself.
"""

import hashlib
import os
import re
from collections.abc import Collection
from pathlib import Path
from typing import BinaryIO
from zipfile import ZipFile

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from sonocue.errors import InputError

_KEY_PREFIX = "sonocue-ed25519 "
_DOMAIN = b"sonocue bundle signature 1\0"  # so that nothing else a key signs can pass for a bundle
_SIGNATURE_BYTES = 128
_COMMENT = re.compile(rb"sonocue-signature-1 ([0-9a-f]{64}) ([0-9a-f]{128})\Z")
_ZIP_END, _ZIP_END_BYTES = b"PK\5\6", 22
_TAIL_BYTES = 1024
_CHANGED = (
    "The bundle does not match its signature, so it has been damaged or changed: "
    "copy it again from whoever signed it."
)


class UnsignedError(InputError):
    pass


def public_key(key: Ed25519PrivateKey) -> str:
    return _KEY_PREFIX + key.public_key().public_bytes_raw().hex()


def parse_public_key(text: str) -> str:
    """The normal form of a .pub file's text. No message repeats the text, which may be secret."""
    if "PRIVATE KEY" in text:
        raise InputError("That is a PRIVATE key: keep it secret, and give the .pub file beside it.")
    key = " ".join(text.removeprefix("\ufeff").split()).lower()
    if not re.fullmatch(_KEY_PREFIX + "[0-9a-f]{64}", key):
        raise InputError(
            "That is not a public key: give the .pub file from `sonocue bundle keygen`."
        )
    return key


def key_id(public_key: str) -> str:
    return hashlib.sha256(public_key.encode()).hexdigest()[:16]


def sign(path: Path, key: Ed25519PrivateKey) -> None:
    """Sign a zip where it lies, in place of any signature that it has."""
    signer_hex = key.public_key().public_bytes_raw().hex()
    with ZipFile(path, "a") as archive:
        archive.comment = f"sonocue-signature-1 {signer_hex} ".encode() + bytes(_SIGNATURE_BYTES)
    with path.open("r+b") as file:
        file.write(key.sign(_message(file)).hex().encode())


def signer(path: Path) -> str:
    """The public key whose signature the file truly bears, whether or not anyone trusts it."""
    with path.open("rb") as file:
        file.seek(max(file.seek(0, os.SEEK_END) - _TAIL_BYTES, 0))
        tail = file.read()
        if not (comment := _COMMENT.search(tail)):
            raise _why_no_signature(tail)
        key, signature = (bytes.fromhex(part.decode()) for part in comment.groups())
        try:
            Ed25519PublicKey.from_public_bytes(key).verify(signature, _message(file))
        except InvalidSignature as error:
            raise InputError(_CHANGED) from error
    return _KEY_PREFIX + key.hex()


def verify(path: Path, keys: Collection[str]) -> str:
    """Which of these public keys signed the file."""
    if (key := signer(path)) not in keys:
        raise InputError(
            f"The bundle is signed by the key {key_id(key)}, which is not enrolled: "
            "sign it with an enrolled key, or ask a technician to enrol that one."
        )
    return key


def _message(file: BinaryIO) -> bytes:
    """What is signed. It leaves the file at the start of the signature."""
    left, digest = file.seek(-_SIGNATURE_BYTES, os.SEEK_END), hashlib.sha256()
    file.seek(0)
    while chunk := file.read(min(left, 1 << 20)):
        digest.update(chunk)
        left -= len(chunk)
    return _DOMAIN + digest.digest()


def _why_no_signature(tail: bytes) -> InputError:
    _, found, end = tail.rpartition(_ZIP_END)
    comment = (found + end)[_ZIP_END_BYTES:] if found else b""
    if tail.endswith(bytes(_ZIP_END_BYTES)) or comment.endswith(b"\0"):
        return InputError(
            "The bundle ends in zeros, as when a drive is pulled out during a copy: copy it again."
        )
    if len(found + end) < _ZIP_END_BYTES or not found:
        return InputError("The file is not a bundle, or its end is missing: copy it again.")
    if re.match(rb"sonocue-signature-(?!1 )\d+ ", comment):
        return InputError("The bundle has a newer kind of signature: upgrade sonocue first.")
    if b"sonocue-" in comment or b"signature-" in comment:
        return InputError(_CHANGED)
    return UnsignedError("The bundle is not signed: sign it with `sonocue bundle sign`.")
