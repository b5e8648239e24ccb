"""The operator's real routes on loopback, in front of a finished exam of any number of views."""

import datetime
import sys
from pathlib import Path
from types import SimpleNamespace

from sonocue.exam.clip import Clip
from sonocue.exam.record import Outcome, Record, Result, SavedView, Stage
from sonocue.exam.saved import SavedViews
from sonocue.phantom.subject import Subject
from sonocue.web.app import create_app
from sonocue.web.server import serve

from .cache import cached
from .footage import SIDE, poses

EXAM = "finished"
_DATE = datetime.date(2027, 1, 7)
_PIXEL_MM = 0.06  # as fine as a crop of raw 1080p video


def clip():
    subject = Subject(0, SIDE)
    return Clip((subject.render(poses()[0], 0, _PIXEL_MM),), subject.size_mm, 0)


@cached
def saved(folder, count):
    SavedViews(folder).save(SavedView(SIDE, "sax_cca", "CCA", _DATE, clip()))
    (first,) = folder.iterdir()
    for n in range(1, count):
        first.with_stem(f"{first.name[:8]}.{n:016x}").hardlink_to(first)


def station(views, folder):
    picture, kept = clip(), SavedViews(folder)
    results = [Result(SIDE, f"v{n}", "CCA", Outcome.REACHED, 9, 1, picture) for n in range(views)]
    exam = Record(EXAM, _DATE, Stage.SUMMARY, tuple(results))
    now = SimpleNamespace(exam=exam, practice=False, simulated_model=True)
    return SimpleNamespace(snapshot=now, simulated=True, saved_views=lambda _: kept)


if __name__ == "__main__":
    with serve(create_app(station(int(sys.argv[1]), Path(sys.argv[2]))), 0) as url:
        print(url, flush=True)
        sys.stdin.read()
