"""Signed bundles, made quickly from the demo bundle."""

import hashlib
import json
from functools import cache
from zipfile import ZIP_ZSTANDARD, ZipFile

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from sonocue.bundle import signature
from sonocue.bundle.archive import DEMO_BUNDLE


def demo_member(name):
    with ZipFile(DEMO_BUNDLE) as archive:
        return archive.read(name)


def write_members(path, members, **fields):
    """These members and their true hashes, under the demo's manifest but for `fields`."""
    hashes = {name: hashlib.sha256(data).hexdigest() for name, data in members.items()}
    manifest = json.loads(demo_member("manifest.json")) | {"members": hashes} | fields
    with ZipFile(path, "w", ZIP_ZSTANDARD, compresslevel=1) as archive:
        for name, data in {"manifest.json": json.dumps(manifest), **members}.items():
            archive.writestr(name, data)
    return path


@pytest.fixture(scope="session")
def private_key():
    return Ed25519PrivateKey.generate()


@pytest.fixture(scope="session")
def public_key(private_key):
    return signature.public_key(private_key)


@pytest.fixture(scope="session")
def signed(private_key, tmp_path_factory):
    """The demo model under another serial number, in its card too. It passes the self-test."""
    folder = tmp_path_factory.mktemp("signed")

    @cache
    def make(serial, simulated):
        manifest = json.loads(demo_member("manifest.json"))
        members = {name: demo_member(name) for name in manifest["members"]}
        numbers = (b"Serial number %d" % n for n in (manifest["serial"], serial))
        members["card.md"] = members["card.md"].replace(*numbers)
        path = folder / f"{'simulated' if simulated else 'site'}-{serial}.sonocue"
        signature.sign(
            write_members(path, members, serial=serial, simulated=simulated), private_key
        )
        return path

    return lambda serial, simulated=True: make(serial, simulated)
