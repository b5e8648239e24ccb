"""The page's routes: static files, and one socket for everything that changes."""

from pathlib import Path

from fastapi import FastAPI, WebSocket
from fastapi.staticfiles import StaticFiles

from sonocue.web.guard import Guard
from sonocue.web.live import converse
from sonocue.web.station import Station

STATIC = Path(__file__).with_name("static")


def create_app(station: Station) -> FastAPI:
    app = FastAPI(
        title="sonocue",
        openapi_url=None,  # and with it the docs pages, which load scripts from a CDN
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.add_middleware(Guard)

    @app.websocket("/live")
    async def live(socket: WebSocket) -> None:
        await converse(socket, station)

    app.mount("/", StaticFiles(directory=STATIC, html=True))
    return app
