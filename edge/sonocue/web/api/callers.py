"""Who is asking, and whether their role is enough.

Staff send a token, which no other site can make a browser send. A tablet needs a cookie, for its
pictures and its socket, and a cookie is never more than an operator.
"""

from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Request, Response, Security
from fastapi.requests import HTTPConnection
from fastapi.security import HTTPBearer
from pydantic import BaseModel, ConfigDict

from sonocue.device.roles import Caller, Role
from sonocue.errors import ForbiddenError, UnknownCallerError
from sonocue.service.box import Box
from sonocue.web.guard import is_secure

COOKIE = "__Host-sonocue"
_COOKIE_S = 400 * 86400  # the most that browsers allow; each visit renews it
FILE_BODY = {
    "requestBody": {
        "required": True,
        "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}},
    }
}
_AT_THE_BOX = Caller("the box's own screen", Role.OPERATOR)


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


@dataclass(frozen=True)
class Refusal:
    detail: str


@dataclass(frozen=True)
class Visit:
    box: Box
    caller: Caller | None
    address: str

    def note(self, action: str, who: str | None = None) -> None:
        name = who or (self.caller.name if self.caller else "unknown")
        self.box.audit.note(name, self.address, action)


def token_of(connection: HTTPConnection) -> str | None:
    scheme, _, token = connection.headers.get("authorization", "").partition(" ")
    return token if scheme.lower() == "bearer" else None


def identify(connection: HTTPConnection) -> Caller | None:
    box: Box = connection.app.state.box
    if (token := token_of(connection)) is not None:
        return box.sessions.caller(token)
    if not is_secure(connection.scope):
        return _AT_THE_BOX
    tablet = box.access.tablet(connection.cookies.get(COOKIE, ""))
    return Caller(tablet.name, Role.OPERATOR, tablet.id) if tablet else None


def admit(connection: HTTPConnection, role: Role) -> None:
    caller = identify(connection)
    if caller is None:
        raise UnknownCallerError(
            "Ask a technician to pair this tablet." if role is Role.OPERATOR else "Sign in first."
        )
    if not caller.role.covers(role):
        raise ForbiddenError(f"Only a {role} may do that: sign in as one.")


def remember_tablet(response: Response, token: str) -> None:
    response.set_cookie(COOKIE, token, _COOKIE_S, secure=True, httponly=True, samesite="strict")


def routes(role: Role | None) -> APIRouter:
    """Every route on it needs this role. With None, they are for anyone."""

    async def check(request: Request) -> None:
        assert role
        admit(request, role)

    needs = [Security(HTTPBearer(auto_error=False)), Depends(check)] if role else []
    refusals: dict[int | str, dict[str, Any]] = {"default": {"model": Refusal}}
    return APIRouter(prefix="/api", tags=[role or "anyone"], dependencies=needs, responses=refusals)


async def _visit(request: Request) -> Visit:
    address = request.client.host.removeprefix("::ffff:") if request.client else "unknown"
    return Visit(request.app.state.box, identify(request), address)


Visiting = Annotated[Visit, Depends(_visit)]
