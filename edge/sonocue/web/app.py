"""The operator's routes: static files, one socket for all that is live, summaries and views."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NoReturn

from fastapi import APIRouter, FastAPI, Request, Response, WebSocket
from fastapi.exceptions import RequestValidationError
from fastapi.requests import HTTPConnection
from fastapi.responses import JSONResponse, RedirectResponse
from fastapi.staticfiles import StaticFiles

from sonocue import errors
from sonocue.web import saved, summaries
from sonocue.web.guard import Guard
from sonocue.web.live import converse
from sonocue.web.station import Station
from sonocue_collar.status import CollarError

STATIC = Path(__file__).with_name("static")
_STATUSES: dict[type[Exception], int] = {
    errors.InputError: 400,
    errors.UnknownCallerError: 401,
    errors.ForbiddenError: 403,
    errors.NotFoundError: 404,
    errors.BusyError: 409,
    CollarError: 409,
    errors.TooLargeError: 413,
    errors.ThrottledError: 429,
    errors.StorageError: 507,
}


def create_app(station: Station) -> FastAPI:
    """The operator's page alone, for loopback."""
    return assemble(lambda _: station)


def create_tool_app(page: str, router: APIRouter) -> FastAPI:
    """A command's own page, such as "/record/", for loopback. No station is behind it."""

    def no_station(_: HTTPConnection) -> NoReturn:
        raise errors.NotFoundError(f"This command gives no guidance: open {page}.")

    @router.get("/")
    def home() -> RedirectResponse:
        return RedirectResponse(page)

    return assemble(no_station, router)


def assemble(station_for: Callable[[HTTPConnection], Station], *more: APIRouter) -> FastAPI:
    """`station_for` refuses a caller who may not see the station."""
    app = FastAPI(
        title="sonocue",
        version="1",
        openapi_url=None,  # and with it the docs pages, which load scripts from a CDN
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.station_for = station_for
    app.add_middleware(Guard)
    for kind, status in _STATUSES.items():
        app.add_exception_handler(kind, partial(_refuse, status))
    app.add_exception_handler(RequestValidationError, _refuse_malformed)
    for router in (summaries.router, saved.router, *more):
        app.include_router(router)

    @app.websocket("/live")
    async def live(socket: WebSocket) -> None:
        await converse(socket, partial(station_for, socket))

    app.mount("/", StaticFiles(directory=STATIC, html=True))
    return app


async def _refuse(status: int, _: HTTPConnection, error: Exception) -> Response:
    challenge = {"WWW-Authenticate": "Bearer"} if status == 401 else None
    return JSONResponse({"detail": str(error)}, status, challenge)


async def _refuse_malformed(_: Request, error: Exception) -> Response:
    assert isinstance(error, RequestValidationError)
    first = error.errors()[0]
    problem = errors.field_problem(first | {"loc": first["loc"][1:]})
    detail = f"The box did not understand that ({problem})."
    return JSONResponse({"detail": detail.encode(errors="replace").decode()}, 422)
