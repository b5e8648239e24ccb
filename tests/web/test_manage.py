"""The staff's page in Chromium, against a whole box."""

import datetime
import json
import re
from contextlib import suppress
from zipfile import ZipFile

import pytest
from playwright.sync_api import expect

from sonocue.phantom.acts import Act

expect.set_options(timeout=15_000)  # only a failing test waits this long
SLOW_MS = 90_000  # for learning a profile, or a model's self-test

TABLET = {"width": 1180, "height": 820}
HOSTILE = "<img src=x onerror=alert(1)>&amp;\"'"
PASSWORD = "a long enough password"
INK = """(canvas) => canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height)
    .data.some((value, index) => index % 4 < 3 && value > 0)"""
HIDE = """(hidden) => {
    Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
    document.dispatchEvent(new Event("visibilitychange"));
}"""


@pytest.fixture
def visit(browser, box):
    """Opens a browser of its own, signed in if given a role. None may log an error of its own."""
    contexts, problems = [], []

    def note(message):
        # Chromium logs each of the box's refusals, which the page shows and tests provoke.
        refusal = re.search(r"status of 4\d\d", message.text) and "/api/" in message.location["url"]
        cut_off = re.search("WebSocket connection|ERR_INTERNET_DISCONNECTED", message.text)
        if message.type == "error" and not refusal and not cut_off:
            problems.append(message.text)

    def visit(path="/manage/", role=None):
        context = browser.new_context(viewport=TABLET, ignore_https_errors=True)
        contexts.append(context)
        page = context.new_page()
        page.on("console", note)
        page.on("pageerror", lambda error: problems.append(error))
        page.on("dialog", lambda dialog: problems.append(dialog.message))
        if role:
            box.client(role)  # which makes the account
        page.goto(box.url + path)
        if role:
            sign_in(page, role, box.password)
            expect(button(page, "Sign out")).to_be_visible()
        return page

    yield visit
    for context in contexts:
        context.close()
    assert problems == []


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def link(page, name):
    return page.get_by_role("link", name=name, exact=True)


def sees(page, words, timeout=None):
    expect(page.locator("main")).to_contain_text(words, timeout=timeout, use_inner_text=True)


def submit(page, name, fields):
    for label, value in fields.items():
        page.get_by_label(label, exact=True).fill(value)
    button(page, name).click()


def sign_in(page, user, password):
    submit(page, "Sign in", {"User name": user, "Password": password})


def confirm(page, name, verb=None):
    button(page, name).click()
    button(page.get_by_role("dialog"), verb or name).click()


def choose_file(page, name, path):
    with page.expect_file_chooser() as chooser:
        button(page, name).click()
    chooser.value.set_files(path)


def downloaded(page, name):
    with page.expect_download() as download:
        button(page, name).click()
    return download.value.path()


def onward(page, step):
    link(page, f"Next: {step}").click()
    expect(page.locator("[aria-current=step]")).to_contain_text(step)


def tabs(page):
    return page.locator("#tabs a")


def drag(page, grip, dx, dy):
    """By so many of the scanner's pixels."""
    grip = page.get_by_role("button", name=grip)
    grip.hover()
    scale = page.locator(".screen canvas").bounding_box()["width"] / 1280
    start = grip.bounding_box()
    x, y = start["x"] + start["width"] / 2, start["y"] + start["height"] / 2
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + dx * scale, y + dy * scale, steps=3)
    page.mouse.up()


def edited(page):
    return page.expect_response(lambda answer: answer.url.endswith("/image"), timeout=SLOW_MS)


def teach_the_scanner(page, box):
    """Gives the crop that the technician dragged."""
    page.get_by_label("Left", exact=True).check()
    sees(page, "The marker is on the left.")
    onward(page, "Depths")
    submit(page, "Teach this depth", {"Image width (mm)": "38", "Depth (mm)": "40"})
    sees(page, "Taught.", SLOW_MS)
    page.reload()  # which loses neither the place nor the work
    sees(page, "What the crop keeps")
    sides = ("left", "top", "width", "height")
    found = {side: int(page.locator(f".numbers [name={side}]").input_value()) for side in sides}

    with edited(page) as answer:
        drag(page, "Bottom right corner", -100, -50)
    dragged = found | {"width": found["width"] - 100, "height": found["height"] - 50}
    assert answer.value.json()["depths"][0]["image"] == dragged
    preview = page.locator(".preview canvas")
    expect(preview).to_have_js_property("width", dragged["width"])
    page.wait_for_function(INK, arg=preview.element_handle())
    expect(page.get_by_role("alert")).to_contain_text(re.compile("crop at 40 mm.*teach it again"))
    expect(link(page, "Depths")).to_be_visible()  # and not "Depths, done"
    with edited(page):
        button(page, "Undo").click()
    expect(link(page, "Depths, done")).to_be_visible()
    expect(page.get_by_role("alert")).to_be_empty()  # though freeze and cine are yet to be taught
    with edited(page) as answer:
        page.get_by_role("button", name="Bottom right corner").press("ArrowUp")
    crop = found | {"height": found["height"] - 1}
    assert answer.value.json()["depths"][0]["image"] == crop

    link(page, "Models").click()
    button(page.get_by_role("dialog", name="Leave set-up?"), "Cancel").click()
    onward(page, "Freeze and cine")
    button(page, "Teach freeze").click()
    sees(page, "saw no sign of freeze", SLOW_MS)
    for act, name in ((Act.FROZEN, "freeze"), (Act.CINE, "cine")):
        box.show(act)
        button(page, f"Teach {name}").click()
        sees(page, f"{name.capitalize()} has been watched.", SLOW_MS)
    box.show(Act.LIVE)

    onward(page, "Save profile")
    expect(page.locator(".marks img").first).to_be_visible()
    button(page, "Save profile").click()
    expect(page.locator("input:invalid")).to_have_count(2)
    for promise in page.get_by_role("checkbox").all():
        promise.check()
    assert not (box.state / "profile.json").exists()
    button(page, "Save profile").click()
    sees(page, "The profile is saved")
    return crop


def fit_and_test_the_collar(page, box, until):
    onward(page, "Fit collar")
    button(page, "Play the sweep").click()
    sees(page, "Count from the marker")
    page.get_by_label("The first yellow light is").select_option("0")
    page.get_by_label("Clockwise", exact=True).check()
    submit(page, "Save to collar", {"Brightness (%)": "80"})
    sees(page, "The collar has kept these.")

    onward(page, "Test collar")
    expect(button(page, "All matched")).to_be_disabled()
    button(page, "Start the tour").click()
    count = page.locator(".tour-step .label")
    expect(count).to_contain_text("1 of")
    fills = page.locator(".ring .lights circle").evaluate_all(
        "(lights) => lights.map((light) => light.getAttribute('fill'))"
    )
    drawn = [fill != "rgb(0, 0, 0)" for fill in fills]
    assert any(drawn)
    until(lambda: [any(pixel) for pixel in box.collar.pixels()] == drawn)
    steps = int(count.text_content().split()[-1])
    for step in range(2, steps + 1):
        button(page, "Next light").press("Enter")
        expect(count).to_have_text(f"{step} of {steps}")
    button(page, "All matched").click()
    for seen, kind in enumerate(("short", "long"), 1):
        box.collar.press(kind)
        expect(page.get_by_text("Seen", exact=True)).to_have_count(seen)


def test_a_fresh_box_goes_through_the_wizard_to_a_tablet_that_sees_its_crop(
    visit, box, dongle, until, monkeypatch
):
    monkeypatch.setattr("sonocue.setup.session.SAMPLE_S", 1.5)
    page = visit(f"/manage/#claim={box.secret}")
    expect(page.get_by_label("Secret")).to_have_value(box.secret)
    assert box.secret not in page.url
    passwords = {"Password": PASSWORD, "Password again": PASSWORD}
    submit(page, "Claim", {"Name of the box": "Room 2", "User name": "tech", **passwords})
    sees(page, re.compile("Video: .*1280"))
    page.wait_for_function(INK, arg=page.locator(".screen canvas").element_handle())
    dongle.plug("0:1.2")
    expect(page.get_by_role("option")).to_have_count(3)
    page.get_by_label("Grabber", exact=True).select_option(index=2)
    button(page, "Use this grabber").click()
    sees(page, re.compile("Video: .*Saved", re.S))

    onward(page, "Scanner")
    crop = teach_the_scanner(page, box)
    assert json.loads((box.state / "profile.json").read_text())["depths"][0]["image"] == crop

    onward(page, "Try it")
    for passes, (act, name) in enumerate(((Act.LIVE, "live"), (Act.FROZEN, "frozen")), 1):
        box.show(act)
        sees(page, "would guide" if act is Act.LIVE else re.compile("would not guide.*frozen"))
        button(page, f"Try {name}").click()
        expect(page.locator(".badge.pass")).to_have_count(passes)
    box.show(Act.LIVE)
    fit_and_test_the_collar(page, box, until)

    onward(page, "Model")
    expect(page.get_by_role("radio", checked=True)).to_have_count(0)
    page.get_by_label("Allow it on this scanner").check()
    button(page, "Save choice").click()
    sees(page, "is allowed on this scanner")

    onward(page, "Tablet")
    button(page, "Show a pairing code").click()
    code = page.locator(".pairing-code").inner_text()
    tablet = visit(f"/manage/#pair={code}")
    submit(tablet, "Pair", {"Name of this tablet": "Trolley"})
    sees(tablet, "A technician is setting this box up.")
    expect(tablet.locator("#start button:enabled")).to_have_count(0)
    tablet.goto("about:blank")
    sees(page, "Trolley")

    onward(page, "Sheet")
    expect(page.locator(".steps .done")).to_have_count(11)
    sheet = page.locator(".sheet")
    expect(sheet).to_be_visible()
    with suppress(AssertionError):  # on a busy machine, a frame may be late at any one moment
        for _ in range(10):
            expect(sheet.locator(".heading .badge")).to_have_text("Failed", timeout=200)
            button(page, "Check again").click()
    expect(sheet.locator(".heading .badge")).to_have_text("Passed")
    today = datetime.date.today()
    expect(sheet).to_contain_text(re.compile(f"Room 2.*tech.*{today.day} {today:%B %Y}"))
    assert len(re.findall(rb"/Type\s*/Page\b", page.pdf(format="Letter"))) == 1
    link(page, "Finish set-up").click()

    tablet.goto(box.url)
    button(tablet, "Start exam").click()
    tablet.locator("#sides button").first.click()
    expect(tablet.locator("#image")).to_be_visible()
    tablet.wait_for_function(INK, arg=tablet.locator("#image").element_handle())


def test_a_maintainer_updates_is_refused_and_rolls_back(
    visit, box, signed, public_key, tmp_path, until
):
    technician = box.set_up()
    technician.post("/api/keys", json={"name": "Lab", "key": public_key}).raise_for_status()
    page = visit("/manage/#models", "maintainer")
    expect(tabs(page)).to_have_text(["Health", "Models", "Password"])
    sees(page, "(built in) is running.")
    expect(page.get_by_role("button", name=re.compile("Enrol|Revoke|llow"))).to_have_count(0)

    junk = tmp_path / "junk.sonocue"
    junk.write_bytes(b"not a model")
    refusal = technician.put("/api/models/staged", content=junk.read_bytes()).json()["detail"]
    choose_file(page, "Upload a model", junk)
    sees(page, f"junk.sonocue was refused. {refusal}")

    choose_file(page, "Upload a model", signed(50))
    sees(page, "Checking its signature")
    sees(page, "passed every check", SLOW_MS)
    expect(page.get_by_role("article")).to_contain_text(["Serial number", "Serial number 50"])
    operator = box.page()
    operator.send("begin", date="2027-01-07")
    until(lambda: operator.read()["exam"])
    button(page, "Activate").click()
    button(page.get_by_role("dialog", name="gives no cues"), "Activate").click()
    sees(page, "Waiting for the exam to end. Serial 50")
    expect(page.get_by_text("passed every check")).to_have_count(0)
    operator.send("finish")
    sees(page, "Serial 50 is running, but gives no cues")

    page.get_by_role("button", name="Roll back to").click()
    sees(page, "(built in) is running.")
    assert technician.get("/api/models").json()["running"] == "demo"


def test_hostile_names_stay_text_and_access_can_be_taken_away(visit, box, public_key, tmp_path):
    page = visit("/manage/#health", "technician")
    submit(page, "Save settings", {"Name of the box": HOSTILE})
    expect(page.locator("h1")).to_have_text(HOSTILE)

    link(page, "Models").click()
    (key := tmp_path / "lab.pub").write_text(public_key)
    page.get_by_label("Public key").set_input_files(key)
    submit(page, "Enrol key", {"Whose key it is": HOSTILE})
    sees(page, HOSTILE)
    confirm(page, f"Revoke {HOSTILE}", "Revoke")
    sees(page, "No key is enrolled")

    link(page, "Access").click()
    passwords = {"Password": PASSWORD, "Password again": PASSWORD}
    submit(page, "Add account", {"User name": HOSTILE, **passwords})
    button(page, "Show a pairing code").click()
    other = visit("/")
    code = page.locator(".pairing-code").inner_text()
    submit(other, "Pair", {"Pairing code": code, "Name of this tablet": HOSTILE})
    expect(link(other, "Manage this box")).to_be_visible()
    confirm(page, f"Unpair {HOSTILE}", "Unpair")
    expect(other).to_have_url(f"{box.url}/manage/#pair")

    link(other, "Sign in").click()
    sign_in(other, HOSTILE, "not the password")
    expect(other.locator(".outcome[data-tone=fault]")).to_contain_text("password")
    sign_in(other, HOSTILE, PASSWORD)
    expect(other.locator("#who strong")).to_have_text(HOSTILE)
    link(other, "Password").click()
    changed = {"New password": PASSWORD * 2, "New password again": PASSWORD * 2}
    submit(other, "Change password", {"Current password": PASSWORD, **changed})
    sees(other, "has been changed")
    link(other, "Health").click()
    sees(other, "Support file")
    confirm(page, f"Remove {HOSTILE}", "Remove")
    sees(other, "Your session has ended")

    button(page, "Refresh log").click()
    expect(page.locator(".log td").nth(1)).to_contain_text(HOSTILE)
    expect(page.locator(".box-label h4")).to_have_text(HOSTILE)
    expect(page.locator("img[src=x]")).to_have_count(0)


def test_safe_mode_explains_itself_and_has_a_way_out(visit, box):
    box.set_up()
    (box.state / "settings.json").write_text("{")
    box.restart()
    page = visit(role="technician")
    alarm = page.get_by_role("alert")
    expect(alarm).to_contain_text(re.compile("Safe mode.*settings.json.*Save settings"))
    assert ZipFile(downloaded(page, "Download support file")).namelist()

    operator = page.context.new_page()
    operator.goto(box.local_url)
    sees(operator, "safe mode")
    expect(operator.locator("#start button:enabled")).to_have_count(0)

    submit(page, "Save settings", {"Name of the box": "Mended"})
    expect(alarm).to_be_empty()
    expect(button(operator, "Start exam")).to_be_enabled()

    expect(operator.locator("#collar")).to_be_hidden()
    box.collar.close()
    expect(operator.locator("#collar")).to_contain_text("collar")
    expect(page.get_by_role("listitem").filter(has_text="Collar")).to_contain_text("Fail")


def test_a_profile_is_imported_and_the_screen_and_set_up_end_when_they_should(visit, box, tmp_path):
    page = visit("/manage/#setup/scanner", "technician")
    technician = box.client("technician")
    (profile := tmp_path / "scanner.json").write_text(box.profile.model_dump_json())
    choose_file(page, "Import a profile", profile)
    sees(page, "Imported scanner.json")
    exported = json.loads(downloaded(page, "Export profile").read_text())
    assert exported == json.loads(profile.read_text())

    canvas = page.locator(".screen canvas").element_handle()
    page.wait_for_function(INK, arg=canvas)
    page.context.set_offline(True)
    sees(page, "The picture has stopped coming.")
    assert not canvas.evaluate(INK)
    page.context.set_offline(False)
    page.wait_for_function(INK, arg=canvas)

    page.evaluate(HIDE, True)
    assert not canvas.evaluate(INK)
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.wait_for_timeout(1200)
    assert len(asked) <= 2  # those that had already set out

    technician.delete("/api/setup")
    page.evaluate(HIDE, False)
    button(page, "Open set-up again").click()
    sees(page, "This box has a profile")
    button(page, "Sign out").click()
    expect(tabs(page)).to_have_text(["Sign in", "Pair"])
    assert technician.get("/api/setup").status_code == 409
