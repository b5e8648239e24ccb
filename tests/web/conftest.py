import datetime
import queue
import time
from dataclasses import replace

import numpy as np
import pytest

from sonocue.exam.events import Message
from sonocue.exam.record import Outcome, Record, Result, Stage
from sonocue.exam.saved import SavedViews
from sonocue.guidance.cues import Advice, State
from sonocue.phantom.protocol import PROTOCOL, VIEWS
from sonocue.snapshot import Snapshot
from sonocue.web.app import create_app
from sonocue.web.server import serve


class FakeStation:
    """Shows what a test tells it to, and records what the page asks of it."""

    protocol = PROTOCOL

    def __init__(self):
        self.reset()

    def reset(self):
        image = np.zeros((64, 64), np.uint8)
        image[:, :32] = 200
        first, *others = (Result("left", view, title) for view, title in VIEWS.items())
        results = (replace(first, outcome=Outcome.REACHED, time_s=4.2, tries=1), *others)
        exam = Record("0123456789abcdef", datetime.date(2027, 1, 7), Stage.SCANNING, results)
        advice = Advice(State.IDLE, reason="Choose a side.")
        self.showing = Snapshot(0.0, advice, image, (30.0, 40.0), "left", "sax_bulb", exam, True)
        self.lights = [(0, 0, 0)] * 16
        self.simulated = self.can_return = True
        self.can_practise = self.managed = False
        self.collar_trouble = None
        self.saved = SavedViews.temporary()
        self.buzzing = self.manual = self.stalled = False
        self.reads = 0
        self.calls = queue.Queue()

    def show(self, **changes):
        self.showing = replace(self.showing, **changes)

    def wait_for(self, *call):
        """The calls that came before this one."""
        earlier, deadline = [], time.monotonic() + 15
        while (seen := self.calls.get(timeout=15)) != call:
            assert time.monotonic() < deadline, f"{call} never came; the last was {seen}"
            earlier.append(seen)
        return earlier

    @property
    def snapshot(self):
        self.reads += 1
        return self.showing if self.stalled else replace(self.showing, t=time.monotonic())

    def ring(self):
        return self.lights

    def vibrating(self):
        return self.buzzing

    def saved_views(self, practice):
        return self.saved

    def ask(self, request):
        """A command is recorded as its values in order, such as ("pick", "left", "lax_ica")."""
        sent = isinstance(request, Message)
        self.calls.put(tuple(request.model_dump(mode="json").values()) if sent else (request,))

    def take_over(self, manual):
        self.manual = manual
        self.calls.put(("take_over", manual))

    def steer(self, move):
        self.calls.put(("steer", move))


@pytest.fixture(scope="module")
def shared_station():
    return FakeStation()


@pytest.fixture
def station(shared_station):
    shared_station.reset()
    return shared_station


@pytest.fixture(scope="module")
def url(shared_station):
    with serve(create_app(shared_station), 0) as address:
        yield address
