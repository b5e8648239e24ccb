"""Whatever bytes come, the answer is the truth or a one-line refusal."""

import random
from contextlib import contextmanager

import pytest

from sonocue.bundle.clips import pack_clips, unpack_clips
from sonocue.bundle.members import open_members
from sonocue.bundle.signature import parse_public_key, signer
from sonocue.errors import InputError


@contextmanager
def perhaps_refused():
    try:
        yield
    except InputError as error:
        if "\n" in str(error):
            raise


def mutations(data, count):
    rng = random.Random(0)
    for _ in range(count):
        at, length = rng.randrange(len(data)), rng.choice([1, 1, 2, 4, 8])
        patch = rng.choice([rng.randbytes(length), bytes(length), b"\xff" * length, b""])
        yield data[:at] + patch + data[at + length :]


def test_no_byte_of_a_signed_bundle_can_change(tiny, tmp_path):
    data, path = tiny.bundle(1), tmp_path / "changed"
    for at in range(len(data)):
        path.write_bytes(data[:at] + bytes([data[at] ^ 1 << at % 8]) + data[at + 1 :])
        with pytest.raises(InputError, match="signature"):
            signer(path)
    for longer in (data + b"\n", b"\n" + data):
        path.write_bytes(longer)
        with pytest.raises(InputError, match="does not match its signature"):
            signer(path)


@pytest.mark.filterwarnings("ignore:Overlapped entries")
def test_a_damaged_zip_gives_its_true_members_or_is_refused(tiny):
    path = tiny.unsigned(1)
    with open_members(path) as members:
        truth = members.id, members.card()
    for data in mutations(path.read_bytes(), 2000):
        path.write_bytes(data)
        with perhaps_refused(), open_members(path) as members:
            members.check()
            assert (members.id, members.card()) == truth


def test_damaged_clips_are_refused_or_unchanged(bundle):
    packed = pack_clips(unpack_clips(bundle.clips, bundle.manifest)[:1])
    for data in mutations(packed, 300):
        with perhaps_refused():
            assert pack_clips(unpack_clips(data, bundle.manifest)) == packed


def test_a_public_key_has_one_normal_form(public_key):
    assert parse_public_key(f"\ufeff {public_key.upper()}\r\n") == public_key
    for data in mutations(public_key.encode(), 2000):
        with perhaps_refused():
            key = parse_public_key(data.decode("latin-1"))
            assert (key[:16], len(bytes.fromhex(key[16:]))) == ("sonocue-ed25519 ", 32)
            assert parse_public_key(key) == key
