"""Health, settings, and the files that a box gives out about itself."""

from dataclasses import dataclass
from typing import Any

from fastapi import Request, Response

from sonocue.device.checks import Health
from sonocue.device.label import qr_image
from sonocue.device.roles import Role
from sonocue.device.settings import Settings
from sonocue.device.support import support_file
from sonocue.errors import NotFoundError
from sonocue.screen.profile import Profile
from sonocue.service.health import health
from sonocue.web.api.callers import Visiting, routes

operators, maintainers, technicians = map(routes, Role)


@dataclass(frozen=True)
class LabelSeen:
    name: str
    url: str
    cable_url: str
    fingerprint: str
    qr: str


@operators.get("/health")
def read_health(visit: Visiting) -> Health:
    return health(visit.box)


@maintainers.get("/support", response_class=Response)
def support(visit: Visiting) -> Response:
    """A zip with no picture, secret or person's name in it."""
    return Response(
        support_file(visit.box.home, health(visit.box)),
        headers={"Content-Disposition": 'attachment; filename="sonocue-support.zip"'},
        media_type="application/zip",
    )


@maintainers.get("/openapi.json")
def openapi(request: Request) -> dict[str, Any]:
    """Each route's tag is the least role that may use it."""
    return dict(request.app.openapi())


@technicians.get("/settings")
def settings(visit: Visiting) -> Settings:
    return visit.box.home.settings_or_defaults()


@technicians.put("/settings")
def save_settings(visit: Visiting, body: Settings) -> Settings:
    """A new grabber, provider or tracker is taken up once no exam is open."""
    visit.box.home.save_settings(body)
    visit.box.refresh()
    tracked = f", tracked by {body.rig}" if body.rig else ", video only"
    visit.note(
        f"Saved the settings: “{body.name}”, {body.grabber or 'any grabber'}, {body.provider}"
        + tracked
    )
    return body


@technicians.get("/grabbers")
def grabbers(visit: Visiting) -> list[str]:
    return visit.box.video.connected()


@technicians.get("/label")
def label(visit: Visiting) -> LabelSeen:
    made = visit.box.label()
    return LabelSeen(made.name, made.url, made.cable_url, made.fingerprint, qr_image(made.link))


@technicians.get("/profile")
def profile(visit: Visiting) -> Profile:
    """To import on another box that has the same model of scanner."""
    if (saved := visit.box.config.profile) is None:
        raise NotFoundError("This box has no profile yet: teach one in set-up.")
    return saved
