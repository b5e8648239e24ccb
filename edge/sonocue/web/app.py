"""The page's routes: static files, one socket for all that is live, summaries and saved views."""

from pathlib import Path

from fastapi import FastAPI, Request, Response, WebSocket
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles

from sonocue.errors import InputError, NotFoundError, StorageError
from sonocue.web.guard import Guard
from sonocue.web.live import converse
from sonocue.web.saved import saved_views
from sonocue.web.station import Station
from sonocue.web.summaries import summaries

STATIC = Path(__file__).with_name("static")
_STATUSES: dict[type[Exception], int] = {NotFoundError: 404, StorageError: 507}


def create_app(station: Station) -> FastAPI:
    app = FastAPI(
        title="sonocue",
        openapi_url=None,  # and with it the docs pages, which load scripts from a CDN
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.add_middleware(Guard)
    app.add_exception_handler(InputError, _refuse)
    app.add_exception_handler(RequestValidationError, _refuse_malformed)
    app.include_router(summaries(station))
    app.include_router(saved_views(station))

    @app.websocket("/live")
    async def live(socket: WebSocket) -> None:
        await converse(socket, station)

    app.mount("/", StaticFiles(directory=STATIC, html=True))
    return app


async def _refuse(_: Request, error: Exception) -> Response:
    return JSONResponse({"detail": str(error)}, _STATUSES.get(type(error), 400))


async def _refuse_malformed(_: Request, __: Exception) -> Response:
    return JSONResponse({"detail": "The box did not understand that: reload the page."}, 422)
