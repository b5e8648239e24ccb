"""For each cue, the lights, the words and the motion that nears the view must all agree.

The probe is displaced from a view, and the phantom's geometry supplies the plan, so that every
cue can be called up at will. All that follows is real: guidance, the serial line, the collar's
firmware, the server and Chromium. What the lights and words mean is stated here afresh.
"""

import threading
import time

import numpy as np
import pytest
from playwright.sync_api import expect

from sonocue import Guide
from sonocue.exam.saved import SavedViews
from sonocue.geometry import length_mm, motion_between, to_matrix
from sonocue.guidance.belief import Sighting
from sonocue.guidance.cues import Axis, Cue
from sonocue.guidance.navigator import CHECKING, Navigator
from sonocue.phantom.expert import on_view
from sonocue.phantom.protocol import SIDES
from sonocue.phantom.subject import Subject
from sonocue.pipeline import Pipeline
from sonocue.screen.crop import Region
from sonocue.web.app import create_app
from sonocue.web.server import serve
from sonocue_collar.emulator import Emulator
from sonocue_collar.link import Link

MEANINGS = {
    "Slide towards the marker": ("shift", [1, 0]),
    "Slide away from the marker": ("shift", [-1, 0]),
    "Sweep sideways towards light 4": ("shift", [0, 1]),
    "Sweep sideways towards light 12": ("shift", [0, -1]),
    "Lean the cable end towards light 4": ("lean", [0, 1]),
    "Lean the cable end towards light 12": ("lean", [0, -1]),
    "Lean the cable end towards the marker": ("lean", [1, 0]),
    "Lean the cable end away from the marker": ("lean", [-1, 0]),
    "Rotate clockwise, seen from the cable end": ("turn", [1]),
    "Rotate anticlockwise, seen from the cable end": ("turn", [-1]),
}
CUES = [Cue(axis, sign, 2) for axis in Axis for sign in (1, -1)]
ANGLES = np.arange(16) * np.pi / 8  # from LED 0 at +x, through LED 4 at +y


def motion_for(kind, way):
    if kind == "shift":
        return np.array([*way, 0, 0, 0, 0])
    if kind == "lean":  # the turn that carries the cable end, at -z, that way
        return np.array([0, 0, 0, *(3 * np.cross([0, 0, -1], [*way, 0]))])
    return np.array([0, 0, 0, 0, 0, 3 * way[0]])  # looking along +z, x to y is clockwise


def read_lights(collar):
    rings = [np.array(collar.pixels())]
    blue = rings[0][:, 2]
    if not (blue[:8] == blue[8:]).all():  # one arc, and not two comets
        way = blue @ np.stack([np.cos(ANGLES), np.sin(ANGLES)], axis=1)
        return "shift" if rings[0][:, 0].any() else "lean", np.round(way / np.hypot(*way)).tolist()
    heads = [blue[:8].argmax()]
    while len(heads) < 8:
        time.sleep(0.01)
        if (head := np.array(collar.pixels())[:8, 2].argmax()) != heads[-1]:
            heads.append(head)
    return "turn", [np.median((np.diff(heads) + 4) % 8 - 4).clip(-1, 1)]


class Box:
    """A pipeline that keeps showing the advice it was last given."""

    simulated, manual, can_return, can_practise = True, False, False, False
    managed, collar_trouble = False, None

    def __init__(self, bundle, collar, link):
        self.protocol, self._saved = bundle.manifest.protocol, SavedViews.temporary()
        self.ring, self.vibrating = collar.pixels, lambda: False
        self.pipeline = Pipeline(Guide(bundle), Region(0, 0, 1, 1, (38, 40)), link, time.monotonic)
        self.pipeline.start("left")
        self.advice, self.stop = self.pipeline.snapshot.advice, threading.Event()

    @property
    def snapshot(self):
        return self.pipeline.snapshot

    def saved_views(self, practice):
        return self._saved

    def run(self):
        while not self.stop.wait(0.02):
            self.pipeline.interrupt(self.advice)


@pytest.fixture(scope="module")
def rig(bundle, browser):
    with Emulator() as collar, Link(collar.port) as link:
        box = Box(bundle, collar, link)
        loop = threading.Thread(target=box.run)
        loop.start()
        with serve(create_app(box), 0) as url, browser.new_page(reduced_motion="reduce") as page:
            page.goto(url)
            yield box, collar, link, page
        box.stop.set()
        loop.join()


@pytest.mark.parametrize("side", SIDES)
@pytest.mark.parametrize("cue", CUES, ids=lambda cue: f"{cue.axis}{cue.sign:+}")
def test_lights_words_and_motion_agree(rig, bundle, side, cue):
    box, collar, link, page = rig
    subject, target = Subject(0, side), "lax_cca" if cue.axis in ("sweep", "fan") else "sax_cca"
    view = subject.skin.pose(on_view(subject, target, np.array([[0, 0, 0.5]]))[0])
    pose = view @ to_matrix(-1.3 * cue.velocity)
    assert not subject.shows(pose, target)[0]

    navigator = Navigator(np.array(bundle.manifest.thresholds.tolerances[target]), "")
    seen = Sighting(motion_between(pose, view)[None], np.ones(1), 0.0)
    advice = [navigator.update(seen, t) for t in np.arange(6) / 30][-1]
    assert (advice.cue.axis, advice.cue.sign) == (cue.axis, cue.sign)
    for shown in (CHECKING, advice):
        acks, box.advice = link.acks, shown
        expect(page.locator("body")).to_have_attribute("data-state", shown.state, timeout=15_000)
    assert link.wait(5)
    assert link.acks > acks

    meaning = MEANINGS[page.locator("#words").inner_text()]
    assert read_lights(collar) == meaning
    step = to_matrix(motion_for(*meaning))
    distances = length_mm(motion_between(np.stack([pose, pose @ step]), view))
    assert distances[1] == pytest.approx(distances[0] - 1, abs=0.01)
    assert subject.shows(pose @ np.linalg.matrix_power(step, 10), target)[0]


@pytest.mark.parametrize("side", SIDES)
@pytest.mark.parametrize(
    ("target", "axis", "sign", "size"),
    [
        ("sax_cca", Axis.SLIDE, 1, 9),
        ("sax_cca", Axis.SLIDE, -1, 9),
        ("sax_bulb", Axis.SWEEP, 1, 14),
        ("sax_bulb", Axis.SWEEP, -1, 10),
        ("lax_cca", Axis.SWEEP, 1, 6),
        ("lax_cca", Axis.SWEEP, -1, 6),
        ("lax_cca", Axis.ROTATE, 1, 60),
        ("sax_cca", Axis.ROTATE, -1, 60),
        ("lax_cca", Axis.FAN, 1, 28),
        ("lax_cca", Axis.FAN, -1, 28),
        ("sax_cca", Axis.ROCK, 1, 28),
        ("sax_cca", Axis.ROCK, -1, 28),
    ],
)
def test_the_model_plans_the_way_back_from_pixels(guide, side, target, axis, sign, size):
    signs = []
    for seed in range(20):
        subject, motion = Subject(seed, side), np.zeros(6)
        motion[axis.component] = -sign * size
        view = subject.skin.pose(on_view(subject, target, np.array([[0, 0, 0.5]]))[0])
        image = subject.render(view @ to_matrix(motion), 0.0)
        if planned := guide.assess(image, subject.size_mm, side, target).motion:
            # One frame cannot tell a fan from a sweep, so judge how the plane moves at the artery.
            swing = planned[3] - np.degrees(planned[1] / subject.anatomy.artery_depth_mm)
            signs.append(np.sign(swing if axis is Axis.FAN else planned[axis.component]))
    assert len(signs) >= 10
    assert signs.count(sign) >= 0.75 * len(signs)
