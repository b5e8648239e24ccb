"""A bundle with true hashes and a true signature, as far as the self-test's own process."""

import hashlib
import json

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from sonocue.bundle import signature
from sonocue.bundle.manifest import CARD, ENCODER, MANIFEST
from sonocue.bundle.members import open_members
from sonocue.bundle.model import demo_model
from sonocue.device.allowed import identity

from .inputs import chunk, edited, patched, perhaps_refused, some, zipped

_KEY = Ed25519PrivateKey.from_private_bytes(bytes(32))
_FIELDS = demo_model().manifest.model_dump(mode="json")


def attempt(dice, folder):
    path, members = folder / "bundle", {CARD: b"card", ENCODER: b"net"}
    for _ in some(dice, 3):
        name = patched(dice, dice.PickValueInList([b"atlas-0/a", b"atlas-0", b"a/b/c/d/"]))
        members[name.decode("latin-1") or "a"] = chunk(dice, 20)
    hashes = {name: hashlib.sha256(data).hexdigest() for name, data in members.items()}
    members[MANIFEST] = patched(
        dice, json.dumps(edited(dice, _FIELDS | {"members": hashes})).encode()
    )
    path.write_bytes(zipped(dice, members))
    signature.sign(path, _KEY)
    signed = path.read_bytes()
    path.write_bytes(changed := patched(dice, signed))

    with perhaps_refused():
        signature.verify(path, [signature.public_key(_KEY)])
        assert changed == signed, "a changed bundle kept its signature"
    with perhaps_refused(), open_members(path) as opened:  # as `--bundle` does, signed or not
        opened.card()
        opened.unpack(folder / "unpacked")
        assert {file.name for file in folder.iterdir()} == {"bundle", "unpacked"}
        for name, digest in opened.manifest.members.items():
            assert hashlib.sha256((folder / "unpacked" / name).read_bytes()).hexdigest() == digest
        identity(opened.manifest)
