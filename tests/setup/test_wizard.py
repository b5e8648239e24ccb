"""Set-up through the API, on a phantom scanner."""

import cv2
import numpy as np
import pytest

from sonocue.phantom.acts import Act
from sonocue.screen.profile import read_profile
from sonocue.service.standby import SETTING_UP
from sonocue.setup import session
from sonocue_collar.firmware.ring import draw

SIZE = {"width_mm": 38, "depth_mm": 40}


@pytest.fixture
def technician(box, monkeypatch):
    monkeypatch.setattr(session, "SAMPLE_S", 1.5)
    return box.client("technician")


def test_a_wrong_crop_is_dragged_right_and_nothing_is_stored_until_it_is_saved(box, technician):
    technician.put("/api/setup")
    technician.put("/api/setup/draft/marker", json={"side": "left"})
    found = technician.post("/api/setup/draft/depths", json=SIZE).json()["depths"][0]["image"]
    assert found == pytest.approx(vars(box.profile.depths[0].image), abs=3)
    refusal = technician.post("/api/setup/draft/save").json()["detail"]
    assert refusal == "Nothing was saved. No mark tells live from frozen: learn it."
    for mode, act in (("frozen", Act.FROZEN), ("cine", Act.CINE)):
        box.show(act)
        draft = technician.post(f"/api/setup/draft/modes/{mode}").json()
    assert (draft["problems"], len(draft["marks"])) == ([], 6)

    def drag(**changes):
        return technician.put("/api/setup/draft/depths/0/image", json=found | changes)

    assert "not on the 1280x720 screen" in drag(left=1200).json()["detail"]
    over_the_name = drag(top=10, height=found["height"] + found["top"] - 10)
    assert "reaches past the top" in over_the_name.json()["problems"][0]
    assert "cuts off the right" in drag(width=found["width"] - 60).json()["problems"][0]
    assert drag(width=9, height=9).json()["problems"]
    assert technician.post("/api/setup/draft/save").status_code == 400
    assert not (box.state / "profile.json").exists()
    assert drag(height=found["height"] - 1).json()["problems"] == []
    assert technician.post("/api/setup/draft/save").json()["has_profile"]
    assert read_profile(box.state / "profile.json").depths[0].image.height == found["height"] - 1


def test_the_sheet_passes_only_what_was_tried_and_seen(box, technician, until):
    def failed():
        checks = technician.get("/api/setup/sheet").json()["checks"]
        return {c["id"] for c in checks if c["status"] == "fail"} - {"frame_age", "temperature"}

    def passes(trial, act):
        box.show(act)
        return technician.post(f"/api/setup/trials/{trial}").json()["passed"]

    technician.put("/api/setup")
    assert failed() == {"live", "frozen", "lights", "button", "profile"}
    assert technician.put("/api/setup/profile", content=b"{}").status_code == 400
    technician.put("/api/setup/profile", content=box.profile.model_dump_json())
    assert [passes("frozen", act) for act in (Act.LIVE, Act.MENU, Act.FROZEN)] == [0, 0, 1]
    assert [passes("live", act) for act in (Act.FROZEN, Act.LIVE)] == [0, 1]
    technician.put("/api/setup/trials/lights", json={"passed": True})
    for press in ("short", "long"):
        box.collar.press(press)
        until(lambda press=press: press in technician.get("/api/setup").json()["collar"]["presses"])
    assert failed() == set()

    fitting = {"brightness": 50, "strength": 70, "rotation": 3, "direction": "anticlockwise"}
    fitted = technician.put("/api/setup/collar/settings", json=fitting).json()
    assert fitted["collar"]["settings"] == fitting
    technician.put("/api/setup/profile", content=box.profile.model_dump_json())
    assert failed() == {"live", "frozen", "lights"}

    narrow = box.profile.model_dump(mode="json")
    narrow["depths"][0]["image"]["width"] -= 60
    technician.put("/api/setup/profile", json=narrow).raise_for_status()
    assert not passes("live", Act.LIVE)


def test_the_whole_screen_and_the_tour_last_only_as_long_as_set_up(
    box, technician, until, monkeypatch
):
    box.set_up()
    page = box.page()
    assert technician.get("/api/setup/screen").status_code == 409
    page.send("begin", date="2027-01-07")
    until(lambda: page.read()["exam"])
    assert "exam" in technician.put("/api/setup").json()["detail"]
    page.send("dismiss")
    until(lambda: technician.put("/api/setup").is_success)

    until(lambda: page.read()["reason"] == SETTING_UP.reason)
    until(lambda: technician.get("/api/setup/screen").is_success)
    jpeg = np.frombuffer(technician.get("/api/setup/screen").content, np.uint8)
    assert cv2.imdecode(jpeg, cv2.IMREAD_COLOR).shape == (720, 1280, 3)
    assert page.read()["jpeg"] is None
    technician.put("/api/setup/collar/tour", json={"step": 1})
    drawn = technician.get("/api/setup/collar/tour").json()[1]["ring"]
    until(lambda: box.collar.pixels() == [tuple(rgb) for rgb in drawn])

    monkeypatch.setattr(session, "LAPSE_S", 0.0)
    until(lambda: not page.read()["standby"])
    assert technician.get("/api/setup/screen").status_code == 409
    until(lambda: box.collar.pixels() == draw("idle", None, 0))
