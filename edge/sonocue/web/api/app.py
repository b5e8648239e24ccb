"""A whole box's routes: the operator's, behind a role, and the staff's."""

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.requests import HTTPConnection
from fastapi.responses import FileResponse, RedirectResponse

from sonocue.device.roles import Role
from sonocue.service.box import Box
from sonocue.web.api import entry, models, people, setup, upkeep
from sonocue.web.api.callers import COOKIE, admit, identify, remember_tablet
from sonocue.web.app import STATIC, assemble
from sonocue.web.station import Station

_front = APIRouter(include_in_schema=False)


@_front.get("/")
async def operators_page(request: Request) -> Response:
    if identify(request) is None:
        return RedirectResponse("/manage/#pair")
    response = FileResponse(STATIC / "index.html")
    if token := request.cookies.get(COOKIE):
        remember_tablet(response, token)
    return response


def create_box_app(box: Box) -> FastAPI:
    def station_for(connection: HTTPConnection) -> Station:
        admit(connection, Role.OPERATOR)
        return box.station

    app = assemble(
        station_for,
        *(_front, entry.anyone, upkeep.operators),
        *(module.maintainers for module in (entry, upkeep, models)),
        *(module.technicians for module in (people, upkeep, models, setup)),
    )
    app.state.box = box
    return app
