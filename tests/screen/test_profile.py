"""`sonocue profile`, and the file that it writes."""

import io
import json

import cv2
import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from sonocue.cli.screen import parse_box, parse_size
from sonocue.errors import InputError
from sonocue.phantom.acts import Act
from sonocue.screen.box import Box
from sonocue.screen.gate import Gate, Picture
from sonocue.screen.layout import fit
from sonocue.screen.learn import Live, learn
from sonocue.screen.marks import UNKNOWN, Mark, Stencil
from sonocue.screen.profile import parse_profile, read_profile


@pytest.fixture(scope="module")
def clips(tmp_path_factory, taught, scan):
    """A folder of screens for each thing that a technician records."""
    folder, video = tmp_path_factory.mktemp("clips"), taught("console")[0]
    for act in (Act.LIVE, Act.SHALLOWER, Act.FROZEN, Act.CINE):
        (folder / act.name).mkdir()
        for n, frame in enumerate(scan(video, range(3), act)):
            (folder / act.name / f"{n}.jpg").write_bytes(frame.data)
    return folder


@pytest.fixture
def learning(clips, tmp_path):
    live = "--marker", "right", "--depth", f"38x40={clips / 'LIVE'}"
    return "profile", "learn", tmp_path / "scanner.json", *live


@pytest.fixture
def modes(clips):
    return "--frozen", clips / "FROZEN", "--cine", clips / "CINE"


def test_a_profile_is_learnt_confirmed_shown_and_checked(
    command, learning, modes, clips, monkeypatch
):
    monkeypatch.setattr("sys.stdin", io.StringIO("y\n"))
    status, _, asked = command(*learning, *modes, "--depth", f"38x30={clips / 'SHALLOWER'}")
    assert status == 0
    assert "\N{FULL BLOCK}" in asked
    path = learning[2]
    assert path.stat().st_size < 40_000
    assert "ruler at 38x30 mm" in command("profile", "show", path)[1]
    assert json.loads(command("profile", "show", path, "--json")[1])["format"] == 1
    status, out, _ = command("profile", "check", path, "--video", clips / "SHALLOWER")
    assert (status, "3 frames passed at 30 mm" in out) == (0, True)
    status, out, _ = command("profile", "check", path, "--video", clips / "FROZEN", "--json")
    assert (status, json.loads(out)["passed"]) == (1, 0)


@pytest.mark.parametrize("answer", ["n\n", ""])
def test_marks_that_are_not_confirmed_are_not_saved(command, learning, modes, monkeypatch, answer):
    monkeypatch.setattr("sys.stdin", io.StringIO(answer))
    assert command(*learning, *modes)[0] == 1
    assert list(learning[2].parent.iterdir()) == []


def test_a_profile_with_no_live_mark_fails_its_check_and_cannot_run(command, refused, learning):
    assert command(*learning, "--yes")[0] == 0
    status, out, _ = command("profile", "check", learning[2])
    assert (status, "No mark tells live from frozen" in out) == (1, True)
    assert "fails its check" in refused("run", "--profile", learning[2])


def test_a_marker_box_that_misses_the_glyph_fails_the_check(command, learning, modes):
    assert command(*learning, *modes, "--yes", "--box", "marker=1240,400,30,30")[0] == 0
    status, out, _ = command("profile", "check", learning[2])
    assert (status, "No marker" in out) == (1, True)


def test_a_depth_label_can_stand_in_for_the_ruler(taught, scan):
    video = taught("cart")[0]
    screens = [cv2.imdecode(np.frombuffer(f.data, np.uint8), 0) for f in scan(video, range(3))]
    live = Live((38, 40), screens, {"ruler": Box(22, 164, 100, 22)})
    gate = Gate(learn("left", [live]))
    assert isinstance(gate.look(*scan(video, [0])), Picture)
    assert "not calibrated" in gate.look(*scan(video, [1], Act.SHALLOWER)).reason


def test_a_profile_is_replaced_only_by_force(command, refused, learning):
    learning[2].write_text("the old one")
    assert "--force" in refused(*learning, "--yes")
    assert learning[2].read_text() == "the old one"
    assert command(*learning, "--yes", "--force", "--box", "image=320,100,600,480")[0] == 0
    assert read_profile(learning[2]).depths[0].image == Box(320, 100, 600, 480)


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        ("--zoom LIVE --box zoom=600,660,40,10", "passes as live"),
        ("--zoom LIVE", "passes as live"),
        ("--box marker=20,300,30,30", "not on the right of the image"),
        ("--box frozen=0,0,1280,100", "6% of the screen"),
        ("--box marker=1270,0,40,40", "not on the 1280x720 screen"),
        ("--box marker=700,10,320,110", "could hold a name"),
        ("--box image=400,100,200,490", "not the shape of its millimetres"),
        ("--box banner=1,1,9,9", "no part 'banner'"),
        ("--box zoom=1,1,9,9", "add --zoom"),
        ("--depth 38x50=LIVE", "passes as another depth"),
        ("--depth 4x5=LIVE", "millimetres"),
        ("--zoom absent.mp4", "no file absent.mp4"),
        ("--zoom grabber --grabber no-such-name", "No video grabber"),
    ],
)
def test_a_mistake_saves_nothing(refused, learning, modes, clips, monkeypatch, more, cause):
    monkeypatch.chdir(clips)
    assert cause in refused(*learning, *modes, "--yes", *more.split())
    assert not learning[2].exists()


def test_a_clock_is_never_proposed_as_a_mark(command, learning, clips, tmp_path):
    later = cv2.imread(str(clips / "LIVE" / "0.jpg"))
    cv2.putText(later, "88", (1100, 32), cv2.FONT_HERSHEY_SIMPLEX, 0.6, (255, 255, 255), 2)
    cv2.imwrite(str(tmp_path / "later.png"), later)
    assert command(*learning, "--yes", "--frozen", tmp_path / "later.png")[0] == 0
    assert read_profile(learning[2]).signs == ()


@pytest.mark.parametrize(
    ("text", "cause"),
    [("", "not a scanner profile"), ('{"format": 2}', "format is 2"), ("[" * 9999, "profile")],
    ids=["empty", "newer", "deep"],
)
def test_a_file_that_is_no_profile_is_refused(refused, tmp_path, text, cause):
    (tmp_path / "profile.json").write_text(text)
    assert cause in refused("profile", "check", "--state", tmp_path)


@pytest.mark.parametrize("odd", [{"format": "\ud800"}, {"two\nlines": 0}, {"long" * 999: 0}])
def test_a_refusal_is_one_short_line_whatever_it_quotes(taught, odd):
    with pytest.raises(InputError, match=r"^.{1,400}$") as refusal:
        parse_profile(json.dumps(taught()[1].model_dump() | odd).encode(), "It")
    assert str(refusal.value).isprintable()


def leaves(value):
    for key, child in value.items() if isinstance(value, dict) else enumerate(value):
        yield value, key
        if isinstance(child, dict | list):
            yield from leaves(child)


@settings(max_examples=80, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.data(), st.none() | st.integers(-9, 2000) | st.floats() | st.text(max_size=8))
def test_a_profile_with_any_field_changed_is_usable_or_refused(taught, tmp_path, data, value):
    fields = taught()[1].model_dump(mode="json")
    places = list(leaves(fields))
    parent, key = places[data.draw(st.integers(0, len(places) - 1))]
    parent[key] = value
    (tmp_path / "changed.json").write_text(json.dumps(fields))
    try:
        profile = read_profile(tmp_path / "changed.json")
    except InputError as error:
        message = str(error)
    else:
        message = "".join(profile.problems())
        assert all(s.region.fits((1280, 720)) for s in fit(profile, (1280, 720)).settings)
    assert "\n" not in message


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.text("0123456789x,. -en", max_size=12))
def test_sizes_and_boxes_are_read_or_refused(text):
    for parse, sane in (
        (parse_size, lambda size: all(10 <= mm <= 300 for mm in size)),
        (parse_box, lambda box: parse_box(str(box)) == box),
    ):
        try:
            assert sane(parse(text))
        except InputError:
            continue


def test_a_mark_too_fine_for_the_frame_is_found_nowhere():
    pixels = np.full((16, 16), UNKNOWN, np.uint8)
    pixels[7, 7] = 200
    stencil = Stencil(Mark.of(Box(32, 32, 16, 16), pixels), (640, 480), (640, 480), 4)
    assert stencil.search(np.zeros((120, 160), np.uint8)) is None
