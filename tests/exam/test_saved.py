import datetime
import json
import re
import resource
import signal
import subprocess
import sys
from zipfile import ZIP_ZSTANDARD, ZipFile

import numpy as np
import pytest

from sonocue.errors import InputError, NotFoundError, StorageError
from sonocue.exam import view_file
from sonocue.exam.clip import Clip
from sonocue.exam.record import SavedView
from sonocue.exam.saved import SavedViews

KILLED_WRITER = """
import os, pathlib, signal, sys
from sonocue.exam.saved import SavedViews
views = SavedViews(pathlib.Path(sys.argv[1]))
os.fsync = lambda _: os.kill(os.getpid(), signal.SIGKILL)
views.save(views.load(sys.argv[2]))
"""


def view(day=7):
    images = np.random.default_rng(day).integers(0, 256, (11, 60, 50), np.uint8)
    clip = Clip(tuple(images), (38.0, 45.0), 4)
    return SavedView("left", "lax_ica", "Probable ICA", datetime.date(2027, 1, day), clip)


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "saved"


@pytest.fixture
def views(folder):
    return SavedViews(folder)


def rewrite(path, members=(), **fields):
    with ZipFile(path) as archive:
        old = {name: archive.read(name) for name in archive.namelist()}
    old["view.json"] = json.dumps(json.loads(old["view.json"]) | fields)
    with ZipFile(path, "w") as archive:
        for name, data in (old | dict(members)).items():
            archive.writestr(name, data)


def flip_a_bit(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data)


def claim_zstandard(path):
    data = bytearray(path.read_bytes())
    data[data.index(b"PK\1\2") + 10] = ZIP_ZSTANDARD
    path.write_bytes(data)


def test_the_whole_clip_survives_a_restart_exactly_and_only_its_owner_can_read_it(views, folder):
    saved, code = view(), views.save(view())
    assert re.fullmatch(r"[0-9A-HJKMNP-TV-Z]{4}-[0-9A-HJKMNP-TV-Z]{4}", code)
    again = SavedViews(folder).load(code)
    assert (again.side, again.view, again.date) == (saved.side, saved.view, saved.date)
    assert (again.clip.size_mm, again.clip.best) == ((38.0, 45.0), 4)
    np.testing.assert_array_equal(again.clip.images, saved.clip.images)
    assert [path.stat().st_mode & 0o777 for path in (folder, *folder.iterdir())] == [0o700, 0o600]


def test_a_code_is_forgiven_its_lookalikes_and_is_never_given_twice(views, monkeypatch):
    drawn = iter("011ABCDE" * 2 + "Z" * 8)
    monkeypatch.setattr("secrets.choice", lambda _: next(drawn))
    assert [views.save(view(day)) for day in (1, 2)] == ["011A-BCDE", "ZZZZ-ZZZZ"]
    assert views.load(" oIl a-bcde").date.day == 1
    with pytest.raises(NotFoundError):
        views.load("011A-BCDF")
    with pytest.raises(InputError, match="eight letters"):
        views.load("011A")


def test_the_list_goes_by_the_exams_date_and_ignores_other_files(views, folder):
    for day in (2, 9, 5):
        views.save(view(day))
    (folder / "notes.txt").touch()
    assert [entry.label.date.day for entry in views.entries()] == [9, 5, 2]


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: path.write_bytes(b""),
        lambda path: path.write_bytes(path.read_bytes()[:9000]),
        flip_a_bit,
        lambda path: rewrite(path, {"view.json": "[]"}),
        lambda path: rewrite(path, {"03.png": "not a picture"}),
        lambda path: rewrite(path, {"03.png": view_file.png(np.zeros((60, 51), np.uint8))}),
        lambda path: rewrite(path, best=11),
        lambda path: rewrite(path, frames=12),
        lambda path: rewrite(path, size_mm=[0, 40]),
        lambda path: rewrite(path, title="\ud800"),  # which no page could be sent
        claim_zstandard,
    ],
)
def test_a_damaged_file_is_refused_spoils_no_other_and_can_be_deleted(views, folder, damage):
    code = views.save(view())
    damage(next(folder.iterdir()))
    (entry,), other = views.entries(), views.save(view(8))
    with pytest.raises(InputError, match="is damaged"):
        views.load(code)
    views.delete(entry.id)
    assert (len(views.entries()), views.load(other).date.day) == (1, 8)


def test_a_newer_format_is_not_mistaken_for_damage(views, folder):
    code = views.save(view())
    assert views.entries()[0].problem is None
    rewrite(next(folder.iterdir()), format=2, novelty=True)
    assert "newer release" in views.entries()[0].problem
    with pytest.raises(InputError, match="newer release"):
        views.load(code)


def test_a_full_disk_is_explained_and_the_view_can_be_saved_later(views, folder, monkeypatch):
    code, second = views.save(view()), view(8)
    with monkeypatch.context() as patch, open("/dev/full", "wb", 0) as full:  # noqa: PTH123
        patch.setattr(view_file, "ZipFile", lambda _, mode: ZipFile(full, mode))
        with pytest.raises(StorageError, match="disk is full"):
            views.save(second)
    assert (len(list(folder.iterdir())), views.load(code).date.day) == (1, 7)
    assert views.load(views.save(second)).date.day == 8


def test_a_write_that_fails_half_way_leaves_nothing_behind(views, folder):
    code, limits = views.save(view()), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (9000, limits[1]))
    try:
        with pytest.raises(StorageError, match="file too large"):
            views.save(view(8))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (len(list(folder.iterdir())), views.load(code).date.day) == (1, 7)


def test_a_killed_writer_loses_nothing_and_its_pictures_are_swept_up(views, folder):
    code = views.save(view())
    writer = subprocess.run([sys.executable, "-c", KILLED_WRITER, folder, code])
    assert (writer.returncode, len(list(folder.rglob("*.zip")))) == (-signal.SIGKILL, 2)
    restarted = SavedViews(folder)
    assert (len(list(folder.rglob("*"))), restarted.load(code).date.day) == (1, 7)


def test_a_temporary_store_takes_its_files_with_it(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    views = SavedViews.temporary()
    views.save(view())
    assert list(tmp_path.rglob("*.zip"))
    del views
    assert not list(tmp_path.iterdir())
