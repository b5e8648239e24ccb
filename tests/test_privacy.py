"""Two patients who differ only in the name on the screen must leave exactly the same traces."""

import datetime
import json
import logging
from types import SimpleNamespace

import numpy as np
import pytest

from sonocue.capture.recording import open_recording
from sonocue.exam.events import Word
from sonocue.exam.record import SavedView
from sonocue.exam.summary import Summary
from sonocue.exam.view_file import write_view
from sonocue.phantom.acts import Act
from sonocue.phantom.expert import on_view
from sonocue.phantom.layouts import LAYOUTS
from sonocue.phantom.subject import Subject
from sonocue.phantom.video import ScreenVideo
from sonocue.pipeline import Pipeline
from sonocue.web.reading import reading

NAMES = "AAAAAAAA BBBBBB", "WXYZWXYZ QRSTUV"


def scanner(layout, name):
    return ScreenVideo(Subject(0, "right"), layout=layout, wire="mjpeg", patient=name)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_name_never_reaches_the_page_even_for_one_frame(guide, taught, scan, layout):
    def served(name):
        video, pipeline = scanner(layout, name), Pipeline(guide, taught(layout)[1], None, lambda: 0)
        page = SimpleNamespace(ring=list, vibrating=bool, protocol=guide.protocol, manual=False)
        page.simulated = page.can_return = page.can_practise = page.managed = False
        page.collar_trouble = None
        for second, act in enumerate((Act.WORKLIST, Act.SHIFTED, Act.PILLARBOXED, Act.MENU)):
            # The mishap comes between two inspections.
            for frame in (*scan(video, [second]), *scan(video, [second + 0.03], act)):
                pipeline.step(frame)
                page.snapshot = pipeline.snapshot
                yield frame.data, reading(page)

    one, other = (list(served(name)) for name in NAMES)
    assert all(a[0] != b[0] for a, b in zip(one, other, strict=True))
    assert json.dumps([said for _, said in one]) == json.dumps([said for _, said in other])
    assert [bool(said["jpeg"]) for _, said in one] == [True, False] * 4


def test_the_name_reaches_no_summary_or_saved_view(guide, taught, tmp_path):
    def taken_away(name):
        video, profile = scanner("tablet", name), taught("tablet")[1]
        pipeline, subject = Pipeline(guide, profile, None, lambda: 0), video.subject
        pipeline.start("right")
        pose = subject.skin.pose(on_view(subject, "sax_cca", np.array([[0, 0, 0.5]]))[0])
        any(pipeline.step(video.screen(pose, n / 15)).state == "arrived" for n in range(60))
        pipeline.handle(Word(do="finish"))
        exam = pipeline.snapshot.exam
        saved = SavedView("right", "sax_cca", "CCA", datetime.date.min, exam.results[0].clip)
        write_view(tmp_path / "view", saved)
        return (tmp_path / "view").read_bytes(), Summary(exam, lambda _: None, False, True).zipped()

    assert taken_away(NAMES[0]) == taken_away(NAMES[1])


def test_the_name_reaches_no_file_log_or_output(command, scan, tmp_path, monkeypatch, caplog):
    caplog.set_level(logging.DEBUG, "sonocue")

    def traces(name):
        clips, home = tmp_path / name / "clips", tmp_path / name / "home"
        video = scanner("tablet", name)
        for act in (Act.LIVE, Act.FROZEN, Act.CINE):
            (clips / act.name).mkdir(parents=True)
            for n, frame in enumerate(scan(video, range(3), act)):
                (clips / act.name / f"{n}.jpg").write_bytes(frame.data)
        home.mkdir()
        monkeypatch.chdir(home)
        monkeypatch.setenv("HOME", str(home))
        monkeypatch.setattr("tempfile.tempdir", str(home))
        caplog.clear()
        said = [
            command(*line.split())
            for line in (
                "profile learn p.json --marker left --depth 38x40=../clips/LIVE --yes "
                "--frozen ../clips/FROZEN --cine ../clips/CINE",
                "profile show p.json",
                "replay ../clips/LIVE --side left --target sax_cca --profile p.json --out a.mp4",
                "replay ../clips/LIVE --side left --target sax_cca --marker left --size-mm 38x40 "
                "--out b.mp4 --json",
            )
        ]
        assert [status for status, *_ in said] == [0] * 4
        assert sorted(file.name for file in home.iterdir()) == ["a.mp4", "b.mp4", "p.json"]
        copies = [frame.data for copy in "ab" for frame in open_recording(home / f"{copy}.mp4")]
        assert all(picture[:400, :400].mean() > 8 for picture in copies)
        return said, caplog.text, (home / "p.json").read_text(), np.array(copies).tobytes()

    assert traces(NAMES[0]) == traces(NAMES[1])
