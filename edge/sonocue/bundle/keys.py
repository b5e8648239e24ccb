"""A maintainer's key files."""

import os
from collections.abc import Callable
from pathlib import Path

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from sonocue.bundle.signature import parse_public_key, public_key
from sonocue.errors import InputError

_MOST_BYTES = 4096


def write_keys(private: Path, public: Path, passphrase: str | None) -> str:
    """Make a pair of key files, and give the public key."""
    for path in (private, public):
        if path.exists(follow_symlinks=False):
            raise InputError(f"{path} is there already, and is never replaced: use another name.")
    key = Ed25519PrivateKey.generate()
    text = key.private_bytes(
        serialization.Encoding.PEM,
        serialization.PrivateFormat.PKCS8,
        serialization.BestAvailableEncryption(passphrase.encode())
        if passphrase
        else serialization.NoEncryption(),
    )
    with open(private, "xb", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
        file.write(text)
    public.write_text(public_key(key) + "\n", "ascii")
    return public_key(key)


def read_private_key(path: Path, ask_passphrase: Callable[[], str]) -> Ed25519PrivateKey:
    text = _read(path)
    locked = b"ENCRYPTED" in text
    passphrase = ask_passphrase().encode() if locked else None
    try:
        key = serialization.load_pem_private_key(text, passphrase)
    except ValueError, TypeError, UnsupportedAlgorithm:
        if locked:
            raise InputError(f"That passphrase does not open {path}: try again.") from None
        key = None
    if not isinstance(key, Ed25519PrivateKey):
        raise InputError(f"{path} is not a private key: give the .key file from `bundle keygen`.")
    return key


def read_public_key(path: Path) -> str:
    return parse_public_key(_read(path).decode(errors="replace"))


def _read(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(_MOST_BYTES)
