"""The set-up wizard's routes. All but the first need set-up to be open."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from fastapi import Depends, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import Field

from sonocue.device.checks import Check, passed
from sonocue.device.records import write_record
from sonocue.device.roles import Role
from sonocue.errors import BusyError, InputError
from sonocue.screen.box import Box as Place
from sonocue.screen.crop import Marker
from sonocue.screen.profile import Length, Mode, Profile, parse_profile
from sonocue.service.health import health
from sonocue.setup.draft import DraftSeen, Part, for_the_page
from sonocue.setup.session import Setup, Verdict
from sonocue.setup.tour import Sign, drawn
from sonocue.simulated.lesson import TAUGHT
from sonocue.web.api.callers import FILE_BODY, Body, Visit, Visiting, routes
from sonocue_collar.firmware.settings import HIGHEST, LOWEST, Settings
from sonocue_collar.status import Direction

technicians = routes(Role.TECHNICIAN)


def _open(visit: Visiting) -> Setup:
    if (setup := visit.box.setup) is None:
        raise BusyError("Set-up has ended, or lapsed: start it again.")
    if visit.caller and visit.caller.name not in setup.visitors:
        setup.visitors.add(visit.caller.name)
        visit.note("Entered set-up, which shows the scanner's whole screen")
    setup.touch()
    return setup


Open = Annotated[Setup, Depends(_open)]


class MarkerSide(Body):
    side: Marker


class ImageSize(Body):
    width_mm: Length
    depth_mm: Length


class Fitting(Body):
    brightness: int = Field(ge=LOWEST.brightness, le=HIGHEST.brightness)
    strength: int = Field(ge=LOWEST.strength, le=HIGHEST.strength)
    rotation: int = Field(ge=LOWEST.rotation, le=HIGHEST.rotation)
    direction: Direction


class TourStep(Body):
    step: Annotated[int, Field(ge=0, lt=len(TAUGHT))] | None


class Judgement(Body):
    passed: bool


@dataclass(frozen=True)
class SetupSeen:
    video: dict[str, str | None]
    gate: dict[str, bool | str]
    has_profile: bool
    collar: dict[str, Any]
    trials: dict[str, bool | None]


@dataclass(frozen=True)
class Sheet:
    name: str
    technician: str
    fingerprint: str
    passed: bool
    checks: list[Check]
    versions: dict[str, str]


@technicians.put("/setup")
def begin(visit: Visiting) -> SetupSeen:
    """The box gives no cue until set-up ends, or lapses."""
    visit.box.open_setup()
    return status(visit, _open(visit))


@technicians.delete("/setup", status_code=204)
def end(visit: Visiting) -> None:
    if (setup := visit.box.setup) is not None:
        visit.box.setup = None
        result = "passes" if passed(setup.checks() + health(visit.box).checks) else "does not pass"
        visit.note(f"Ended set-up, with a sheet that {result}")


@technicians.get("/setup")
def status(visit: Visiting, setup: Open) -> SetupSeen:
    box = visit.box
    mode, shut, collar = box.video.mode, box.standby.shut, box.link.status
    trials = {trial: verdict.passed for trial, verdict in setup.trials.copy().items()}
    return SetupSeen(
        {"mode": str(mode) if mode else None, "trouble": box.video.trouble},
        {"open": shut is None, "reason": shut.reason if shut else ""},
        box.config.profile is not None,
        {
            "condition": collar.condition,
            "reason": collar.reason,
            "motor_ok": collar.report.motor_ok if collar.report else None,
            "settings": collar.settings,
            "presses": sorted(box.standby.presses, reverse=True),
        },
        {trial: trials.get(trial) for trial in ("live", "frozen", "lights")},
    )


@technicians.get("/setup/screen", response_class=Response)
def screen(setup: Open) -> Response:
    """The scanner's whole screen, now, as a JPEG. It may show a patient's name."""
    return Response(setup.screen(), media_type="image/jpeg")


@technicians.get("/setup/draft")
def draft(setup: Open) -> DraftSeen:
    return setup.draft.seen


@technicians.put("/setup/draft/marker")
def set_marker(setup: Open, body: MarkerSide) -> DraftSeen:
    return setup.draft.set_marker(body.side)


@technicians.post("/setup/draft/depths")
def teach_depth(setup: Open, body: ImageSize) -> DraftSeen:
    """Watches live scanning for a few seconds."""
    return setup.draft.add_depth((body.width_mm, body.depth_mm), setup.record())


@technicians.put("/setup/draft/depths/{index}/{part}")
def place_part(setup: Open, index: int, part: Part, body: Place) -> DraftSeen:
    return setup.draft.place(index, part, body)


@technicians.delete("/setup/draft/depths/{index}")
def remove_depth(setup: Open, index: int) -> DraftSeen:
    return setup.draft.remove_depth(index)


@technicians.post("/setup/draft/modes/{mode}")
def teach_mode(setup: Open, mode: Mode) -> DraftSeen:
    """Watches the scanner in this mode for a few seconds."""
    return setup.draft.add_mode(mode, setup.record())


@technicians.put("/setup/draft/modes/{mode}")
def place_mode(setup: Open, mode: Mode, body: Place) -> DraftSeen:
    return setup.draft.place_mode(mode, body)


@technicians.delete("/setup/draft/modes/{mode}")
def remove_mode(setup: Open, mode: Mode) -> DraftSeen:
    return setup.draft.remove_mode(mode)


@technicians.post("/setup/draft/save")
def save(visit: Visiting, setup: Open) -> SetupSeen:
    return _adopt(visit, setup, setup.draft.profile(), "Taught")


@technicians.put("/setup/profile", openapi_extra=FILE_BODY)
async def import_profile(visit: Visiting, setup: Open, request: Request) -> SetupSeen:
    def adopt(data: bytes) -> SetupSeen:
        try:
            profile = parse_profile(data, "That file").trusted("That profile")
        except InputError as error:
            raise InputError(for_the_page(str(error))) from error
        return _adopt(visit, setup, profile, "Imported")

    return await run_in_threadpool(adopt, await request.body())


@technicians.post("/setup/trials/{trial}")
def try_gate(visit: Visiting, setup: Open, trial: Literal["live", "frozen"]) -> Verdict:
    """Watches for a few seconds: live scanning must pass the gate, and a frozen screen must not."""
    if (profile := visit.box.config.profile) is None:
        raise BusyError("The box has no profile yet: teach or import one first.")
    return setup.try_live(profile) if trial == "live" else setup.try_frozen(profile)


@technicians.put("/setup/trials/lights")
def judge_lights(visit: Visiting, setup: Open, body: Judgement) -> SetupSeen:
    setup.judge_lights(body.passed)
    return status(visit, setup)


@technicians.post("/setup/collar/sweep", status_code=204)
def sweep(setup: Open) -> None:
    setup.sweep()


@technicians.put("/setup/collar/settings")
def fit(visit: Visiting, setup: Open, body: Fitting) -> SetupSeen:
    setup.fit(Settings(body.brightness, body.strength, body.rotation, body.direction.code))
    visit.note(f"Fitted the collar: rotation {body.rotation}, {body.direction}")
    return status(visit, setup)


@technicians.get("/setup/collar/tour")
def tour(_: Open) -> list[Sign]:
    return [drawn(advice) for advice in TAUGHT]


@technicians.put("/setup/collar/tour", status_code=204)
def show(setup: Open, body: TourStep) -> None:
    setup.show(None if body.step is None else TAUGHT[body.step])


@technicians.get("/setup/sheet")
def sheet(visit: Visiting, setup: Open) -> Sheet:
    assert visit.caller
    now = health(visit.box)
    checks = setup.checks() + [check for check in now.checks if check.id != "guidance"]
    fingerprint = visit.box.label().fingerprint
    return Sheet(now.name, visit.caller.name, fingerprint, passed(checks), checks, now.versions)


def _adopt(visit: Visit, setup: Setup, profile: Profile, how: str) -> SetupSeen:
    if visit.box.pinned.profile:
        raise BusyError("This box was started with --profile: start it without, to save one here.")
    write_record(visit.box.home.profile, profile)
    visit.box.refresh()
    setup.note_new_profile()
    visit.note(f"{how} a scanner profile")
    return status(visit, setup)
