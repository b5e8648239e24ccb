"""The journal, the clocks and the geometry, each against a known answer."""

import errno
import io
import json
import os
import shutil
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from sonocue.errors import BusyError, InputError, StorageError
from sonocue.geometry import length_mm, motion_between, to_matrix
from sonocue.phantom.protocol import PROTOCOL
from sonocue.scans.recording import hand_eye
from sonocue.scans.recording.clock import on_our_clock
from sonocue.scans.recording.force import weigh
from sonocue.scans.recording.journal import MAGIC, POSE, SPARE_BYTES, Journal, Kind, Record, records
from sonocue.scans.recording.setup import Calibration, Setup
from sonocue.scans.recording.take import open_take

seeded = settings(max_examples=40, derandomize=True, deadline=None, database=None)
RNGS = st.integers(0, 2**32).map(np.random.default_rng)
RECORDS = st.lists(
    st.builds(Record, st.integers(0, 255), st.floats(0, 1e9), st.binary(max_size=40)), min_size=1
)


def read(data):
    return [record for record, _ in records(io.BytesIO(data))]


def anywhere(rng):
    pose = to_matrix(np.array([*rng.uniform(-100, 100, 3), 0, 0, 0]))
    pose[:3, :3] = Rotation.random(rng=rng).as_matrix()
    return pose


@seeded
@given(RECORDS, st.data())
def test_a_cut_or_a_flipped_bit_loses_only_what_follows_it(written, data):
    packed = [record.packed() for record in written]
    whole = bytearray(b"".join(packed))
    at = data.draw(st.integers(0, len(whole) - 1))
    before = written[: (np.cumsum([len(one) for one in packed]) <= at).sum()]
    assert read(MAGIC + whole) == written
    assert read(MAGIC + whole[:at]) == before
    whole[at] ^= 1 << data.draw(st.integers(0, 7))
    assert read(MAGIC + whole) == before


def test_the_zeros_that_a_power_cut_leaves_are_no_records():
    assert read(MAGIC + bytes(100)) == []


@pytest.mark.parametrize("data", [b"", b"sonocue journal 2\n", MAGIC, MAGIC + b"x" * 40])
def test_another_file_is_refused(tmp_path, refused, data):
    (tmp_path / "a.journal").write_bytes(data)
    assert "cannot be read" in refused("record-finish", tmp_path / "a.journal")


def test_an_open_journal_is_synced_unasked_and_cannot_be_finished(tmp_path, monkeypatch, until):
    synced = []
    monkeypatch.setattr(os, "fsync", lambda file: synced.append(os.fstat(file).st_size))
    with Journal(tmp_path / "a.journal", b"{}") as journal:
        journal.append(Record(Kind.UNDO, 1.0))
        until(lambda: journal.size in synced)
        with pytest.raises(BusyError), open_take(journal.path):
            pass


def test_a_write_that_fails_half_way_spares_the_records_before_it(tmp_path, monkeypatch):
    def write(file, data, real=os.write):
        if len(data) < 10:
            raise OSError(errno.ENOSPC, "No space left on device")
        return real(file, data[:10])

    with Journal(tmp_path / "a.journal", b"{}") as journal, monkeypatch.context() as patch:
        patch.setattr(os, "write", write)
        journal.append(whole := Record(Kind.MARK, 1.0, b"abc"))
        with pytest.raises(StorageError, match="No space"):
            journal.append(Record(Kind.MARK, 2.0))
    assert read(journal.path.read_bytes())[1:] == [whole]


def test_a_disk_with_no_room_is_refused_before_recording(tmp_path, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=SPARE_BYTES - 1))
    with pytest.raises(StorageError, match="make room"):
        Journal(tmp_path / "a.journal", b"{}")
    assert not any(tmp_path.iterdir())


@seeded
@given(RNGS, st.floats(-2e-4, 2e-4), st.sampled_from([0, -3600, -0.3, 0.3, 3600]))
def test_stamps_come_to_our_clock_through_jitter_a_stall_drift_and_a_step(rng, drift, step_s):
    true_s = np.arange(0, 60, 1 / 60)
    arrivals_s = true_s + rng.exponential(0.01, len(true_s)) + 0.8 * (np.arange(3600) == 900)
    stamps_s = 1.7e9 + true_s * (1 + drift) + step_s * (true_s > 40)
    times_s, kept = on_our_clock(stamps_s, np.maximum.accumulate(arrivals_s))
    assert len(kept) > 3590
    assert (np.quantile(np.abs(times_s - true_s[kept]), [0.99, 1]) < [0.003, 0.1]).all()


def test_messages_with_no_stamps_are_timed_by_their_arrival():
    arrivals_s = np.arange(50) / 30
    assert (on_our_clock(np.zeros(50), arrivals_s)[0] == arrivals_s).all()


@seeded
@given(RNGS)
def test_weight_and_offset_come_out_of_the_force_wherever_the_tracker_stands(rng):
    weight_n, offset_n = 3 * anywhere(rng)[0, :3], rng.uniform(-5, 5, 3)
    poses = anywhere(rng) @ to_matrix(rng.uniform(-30, 30, (400, 6)) * [1, 1, 1, 1, 1, 0])
    read_n = np.linalg.solve(poses[:, :3, :3], weight_n) + offset_n
    load = weigh(read_n[:300] + rng.normal(0, 0.03, (300, 3)), poses[:300])
    pressed_n = rng.uniform(-8, 8, (100, 3))
    assert np.abs(load.removed(read_n[300:] + pressed_n, poses[300:]) - pressed_n).max() < 0.05

    with pytest.raises(InputError, match="unexplained"):
        weigh(read_n[300:] + pressed_n, poses[300:])
    with pytest.raises(InputError, match="hardly turned"):
        weigh(read_n, poses[0] @ to_matrix(rng.uniform(-30, 30, (400, 1)) * np.eye(6)[3]))


@seeded
@given(RNGS)
def test_hand_eye_finds_any_mounting_and_refuses_what_cannot_show_it(rng):
    mount, board, base = anywhere(rng), anywhere(rng), anywhere(rng)
    probes = base @ to_matrix(rng.uniform(-30, 30, (15, 6)))
    boards = np.linalg.inv(probes @ mount) @ board
    found, _ = hand_eye.solve(probes, boards @ to_matrix(rng.normal(0, 0.05, (15, 6))))
    assert length_mm(motion_between(found, mount)) < 1

    with pytest.raises(InputError, match="seems to move"):
        hand_eye.solve(probes, boards @ to_matrix(rng.normal(0, 8, (15, 6))))
    probes = base @ to_matrix(rng.uniform(-30, 30, (15, 6)) * [1, 1, 1, 0, 0, 1])
    with pytest.raises(InputError, match="one axis"):
        hand_eye.solve(probes, np.linalg.inv(probes @ mount) @ board)


def test_the_camera_is_placed_from_a_recording_of_a_chessboard(tmp_path, command, refused):
    rng, mount = np.random.default_rng(0), to_matrix(np.array([5, 30, -60, 20, 0, 90.0]))
    lens = np.array([[400, 0, 240], [0, 400, 180], [0, 0, 1.0]])
    squares = np.pad(np.indices((7, 10)).sum(axis=0) % 2, 1, constant_values=1)
    paper = cv2.blur(np.kron(squares, np.full((40, 40), 255)).astype(np.uint8), (3, 3))
    to_mm = np.array([[0.25, 0, -60], [0, 0.25, -45], [0, 0, 1]])
    calibration = Calibration(probe_to_marker=np.eye(4).tolist())
    setup = Setup(
        subject="a", side="left", simulated=True, protocol=PROTOCOL, calibration=calibration
    )
    with Journal(tmp_path / "a.journal", setup.model_dump_json().encode()) as journal:
        for n in range(10):
            turn = rng.uniform(-1, 1, 3) * [30, 30, 10] + [0, 0, 40 * n]
            board = to_matrix(np.array([*rng.uniform(-10, 10, 2), 200, *turn[:2], 0]))
            board = board @ to_matrix(np.array([0, 0, 0, 0, 0, turn[2]]))
            warp = lens @ board[:3, [0, 1, 3]] @ to_mm
            seen = cv2.warpPerspective(paper, warp, (480, 360), borderValue=255)
            probe = np.linalg.inv(mount @ board)
            for t in n + np.arange(10) / 10:
                journal.append(Record(Kind.POSE, t, POSE.pack(t, *probe[:3].flat)))
            journal.append(Record(Kind.CAMERA, n + 0.7, cv2.imencode(".jpg", seen)[1].tobytes()))
    status, out, errors = command("hand-eye", journal.path, "--square-mm", 10)
    assert status == 0, errors
    assert length_mm(motion_between(np.array(json.loads(out)["camera_to_probe"]), mount)) < 2
    assert "--square-mm" in refused("hand-eye", journal.path, "--square-mm", 20)
