"""Each bad upload has its own message, and leaves the store as it was."""

import errno
import os
import shutil
import stat
import struct
import sys
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace
from zipfile import ZIP_BZIP2, ZipFile, ZipInfo

import pytest
from bundles import write_members
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from sonocue.bundle import signature, trial
from sonocue.bundle.admit import RESERVE_BYTES
from sonocue.bundle.store import MAX_PACKED_BYTES
from sonocue.errors import BusyError, InputError, StorageError, TooLargeError


@pytest.fixture
def refusal(tiny):
    active = tiny.install(2)
    tiny.stage(tiny.bundle(9))

    @contextmanager
    def expect(words, kind=InputError):
        shelf, files = tiny.store.shelf(), tiny.files()
        with pytest.raises(kind, match=words) as refused:
            yield
        assert str(tiny.folder) not in str(refused.value)
        assert "\n" not in str(refused.value)
        assert (tiny.store.shelf(), tiny.files(), tiny.store.receiving) == (shelf, files, False)
        assert tiny.store.load("cpu")[0] == active.id

    return expect


def with_member(path, member, data=b"x"):
    with ZipFile(path, "a") as archive:
        archive.writestr(member, data)
    return path


def restated(path, name, size):
    """Change the unpacked size that the zip's list of members gives."""
    data = bytearray(path.read_bytes())
    struct.pack_into("<I", data, data.rindex(name.encode()) - 22, size)
    path.write_bytes(data)
    return path


def test_unsigned(tiny, refusal):
    with refusal("is not signed"):
        tiny.stage(tiny.unsigned(3).read_bytes())


def test_an_unknown_key(tiny, refusal):
    tiny.key = Ed25519PrivateKey.generate()
    with refusal(f"key {signature.key_id(signature.public_key(tiny.key))}, which is not enrolled"):
        tiny.stage(tiny.bundle(3))


def test_a_flipped_byte_before_the_zip_is_parsed(tiny, refusal, monkeypatch):
    data = bytearray(tiny.bundle(3))
    data[100] ^= 1
    monkeypatch.delattr("sonocue.bundle.members.ZipFile")
    with refusal("does not match its signature"):
        tiny.stage(data)


@pytest.mark.parametrize("zeros", [1, 150, 700])
def test_the_right_length_with_a_zeroed_tail(tiny, refusal, zeros):
    with refusal("ends in zeros"):
        tiny.stage(tiny.bundle(3)[:-zeros] + bytes(zeros))


@pytest.mark.parametrize("length", [0, 600])
def test_a_file_that_was_cut_before_it_was_sent(tiny, refusal, length):
    with refusal("its end is missing"):
        tiny.stage(tiny.bundle(3)[:length])


def test_a_newer_kind_of_signature(tiny, refusal):
    with refusal("newer kind of signature"):
        tiny.stage(tiny.bundle(3).replace(b"signature-1", b"signature-2"))


@pytest.mark.parametrize("serial", [1, 2])
def test_an_older_serial_or_the_same_on_another_bundle(tiny, refusal, serial):
    with refusal(f"serial number is {serial}, and the box already holds 2"):
        tiny.stage(tiny.bundle(serial, simulated=False))


def test_a_newer_format(tiny, refusal):
    with refusal("format is 2, and this release reads 1"):
        tiny.stage(tiny.bundle(3, format=2, unheard_of=True))


def test_wording_that_no_page_could_be_sent(tiny, refusal, bundle):
    protocol = bundle.manifest.protocol.model_dump() | {"sides": ["left", "\ud800"]}
    with refusal("not a bundle that this sonocue can use"):
        tiny.stage(tiny.bundle(3, protocol=protocol))


@pytest.mark.parametrize("name", ["../out", "a/../../out", "{}/out", "..\\out", "C:out", "./a"])
def test_a_member_path_that_could_leave_the_folder(tiny, refusal, tmp_path, name):
    members = {"card.md": b"", "encoder.onnx": b"", name.format(tmp_path): b"x"}
    with refusal("could leave its folder"):
        tiny.stage(tiny.sign(write_members(tmp_path / "bad", members, serial=3)))
    assert not list(tmp_path.rglob("out"))


@pytest.mark.filterwarnings("ignore:Duplicate name")
@pytest.mark.parametrize(
    ("name", "attributes", "words"),
    [
        ("card.md", {}, "two members have the same name"),
        ("extra", {}, "does not list extra"),
        ("link", {"external_attr": stat.S_IFLNK << 16}, "link is a link"),
        ("odd", {"compress_type": ZIP_BZIP2}, "compressed in an unknown way"),
    ],
)
def test_a_member_that_does_not_belong(tiny, refusal, name, attributes, words):
    member = ZipInfo(name)
    for attribute, value in attributes.items():
        setattr(member, attribute, value)
    with refusal(words):
        tiny.stage(tiny.sign(with_member(tiny.unsigned(3), member)))


@pytest.mark.parametrize(
    ("members", "words"),
    [
        ({"card.md": b""}, "lacks 'encoder.onnx'"),
        ({"card.md": bytes(300_000), "encoder.onnx": b""}, "card.md is over 256 KiB"),
        ({"card.md": b"", "encoder.onnx": b"", "card.md/a": b""}, "a file and a folder"),
    ],
)
def test_members_that_make_no_bundle(tiny, refusal, tmp_path, members, words):
    with refusal(words):
        tiny.stage(tiny.sign(write_members(tmp_path / "bad", members, serial=3)))


def test_a_member_that_was_damaged_before_signing(tiny, refusal):
    path = tiny.unsigned(3)
    path.write_bytes(path.read_bytes().replace(b"Card 3", b"Card 4"))
    with refusal("card.md does not match its hash"):
        tiny.stage(tiny.sign(path))


def test_more_than_a_box_takes(tiny, refusal):
    with refusal("over the 1 GiB", TooLargeError), tiny.store.receive(MAX_PACKED_BYTES + 1):
        pass
    path = restated(restated(tiny.unsigned(3), "atlas-0/a", 3 << 30), "encoder.onnx", 3 << 30)
    with refusal("unpacks to more than 4 GiB", TooLargeError):
        tiny.stage(tiny.sign(path))


def test_over_the_stated_size_packed(tiny, refusal):
    with refusal("ran past the 800 bytes", TooLargeError):
        tiny.stage(tiny.bundle(3), size=800)


def test_over_the_stated_size_unpacked(tiny, refusal):
    with refusal("atlas-0/a unpacks to more than the 998 bytes", TooLargeError):
        tiny.stage(tiny.sign(restated(tiny.unsigned(3), "atlas-0/a", 998)))


@pytest.mark.parametrize("stage", ["packed", "unpacked"])
def test_a_full_disk(tiny, refusal, monkeypatch, stage):
    data = tiny.bundle(3)
    free = RESERVE_BYTES + len(data) - (stage == "packed")
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=free))
    with refusal("too little room", StorageError):
        tiny.stage(data if stage == "unpacked" else b"", size=len(data))


@pytest.mark.parametrize("name", ["upload", "encoder.onnx", "store.json"])
def test_a_disk_that_fills_during_a_write(tiny, refusal, monkeypatch, name):
    data, really_open = tiny.bundle(3), Path.open

    def filling(path, mode="r", *arguments, **options):
        if path.name == name and "r" not in mode:
            raise OSError(errno.ENOSPC, "No space left on device", str(path))
        return really_open(path, mode, *arguments, **options)

    monkeypatch.setattr(Path, "open", filling)
    with refusal("disk filled up", StorageError):
        tiny.stage(data)


def test_an_upload_cut_short(tiny, refusal):
    data = tiny.bundle(3)
    with refusal("stopped after 700 of"):
        tiny.stage(data[:700], size=len(data))


def test_two_uploads_at_once(tiny):
    data = tiny.bundle(3)
    with tiny.store.receive(len(data)) as first:
        first.write(data)
        with pytest.raises(BusyError, match="Another upload"):
            tiny.stage(tiny.bundle(4))
        assert tiny.store.receiving
        assert first.stage("cpu").manifest.serial == 3


@pytest.mark.parametrize(
    ("script", "timeout_s", "words"),
    [
        ("import os; os.kill(os.getpid(), 9)", 600, r"crashed \(Killed\)"),
        ("print('{}'); raise SystemExit(3)", 600, r"crashed \(status 3\)"),
        ("pass", 600, r"crashed \(status 0\)"),
        ("import time; time.sleep(600)", 0.1, "did not finish"),
    ],
)
def test_a_self_test_that_crashes_or_hangs(tiny, refusal, monkeypatch, script, timeout_s, words):
    monkeypatch.setattr("sonocue.bundle.admit.run_trial", trial.run_trial)
    monkeypatch.setattr(trial, "COMMAND", [sys.executable, "-S", "-c", script])
    monkeypatch.setattr(trial, "TIMEOUT_S", timeout_s)
    with refusal(words):
        tiny.stage(tiny.bundle(3))


def test_an_uploads_self_test_takes_only_idle_time(tmp_path, monkeypatch):
    script = f"""
import os, runpy
runpy.run_module({trial.__name__!r}, run_name="__main__")
print('{{"figures": {{"policy": %d}}}}' % os.sched_getscheduler(0))"""
    monkeypatch.setattr(trial, "COMMAND", [sys.executable, "-c", script])
    assert trial.run_trial(tmp_path, "cpu").figures == {"policy": os.SCHED_IDLE}


def test_an_encoder_that_is_no_network(tiny, refusal, monkeypatch):
    monkeypatch.setattr("sonocue.bundle.admit.run_trial", trial.judge)
    with refusal("model does not run"):
        tiny.stage(tiny.bundle(3))
