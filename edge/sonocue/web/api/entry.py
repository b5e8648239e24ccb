"""The ways in: claiming a new box, signing in, and pairing a tablet."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Annotated

from fastapi import Request, Response
from pydantic import StringConstraints

from sonocue.device.access import Account, Password
from sonocue.device.records import Name
from sonocue.device.roles import Role
from sonocue.errors import ForbiddenError, UnknownCallerError
from sonocue.web.api.callers import Body, Visit, Visiting, remember_tablet, routes, token_of

anyone, maintainers = routes(None), routes(Role.MAINTAINER)
_Typed = Annotated[str, StringConstraints(max_length=200)]


class Claim(Body):
    secret: _Typed
    name: Name
    user: Name
    password: Password


class SignIn(Body):
    user: Name
    password: _Typed


class NewPassword(Body):
    old: _Typed
    new: Password


class Pairing(Body):
    code: _Typed
    name: Name


@dataclass(frozen=True)
class About:
    name: str
    claimed: bool
    role: Role | None
    user: str | None
    problem: str | None


@dataclass(frozen=True)
class Session:
    token: str
    user: str
    role: Role


@anyone.get("/box")
async def about(visit: Visiting) -> About:
    """The box's name, and who it takes you for."""
    box, caller = visit.box, visit.caller
    role, user = (caller.role, caller.name) if caller else (None, None)
    claimed = box.access.known.secret is None
    return About(box.config.settings.name, claimed, role, user, box.access.problem)


@anyone.post("/claim")
def claim(visit: Visiting, body: Claim) -> Session:
    """Name a new box and make its first technician, with the secret from its label."""
    box = visit.box
    with _guessing(visit, "Gave a wrong secret"):
        account = box.access.claim(body.secret, body.user, body.password)
    visit.note(f"Claimed the box, as “{body.name}”", account.user)
    box.home.save_settings(box.home.settings_or_defaults().model_copy(update={"name": body.name}))
    box.refresh()
    return _session(visit, account)


@anyone.post("/session")
def sign_in(visit: Visiting, body: SignIn) -> Session:
    # What was typed is logged only if it is a user's name, because it may be a password.
    known = visit.box.access.named(body.user)
    with _guessing(visit, f"Failed to sign in as {known.user if known else 'an unknown user'}"):
        account = visit.box.access.check(body.user, body.password)
    visit.note("Signed in", account.user)
    return _session(visit, account)


@anyone.post("/pair", status_code=204)
def pair(visit: Visiting, body: Pairing, response: Response) -> None:
    """Make this browser an operator's tablet, with a technician's code."""
    with _guessing(visit, "Gave a wrong pairing code"):
        token = visit.box.sessions.pair(body.code, body.name)
    visit.note(f"Paired the tablet “{body.name}”", "a new tablet")
    remember_tablet(response, token)


@maintainers.delete("/session", status_code=204)
def sign_out(visit: Visiting, request: Request) -> None:
    visit.box.sessions.end(token_of(request) or "")


@maintainers.put("/password")
def change_password(visit: Visiting, body: NewPassword) -> Session:
    """It ends the account's other sessions."""
    assert visit.caller
    try:
        with _guessing(visit, "Gave a wrong password"):
            account = visit.box.access.change_password(visit.caller.name, body.old, body.new)
    except UnknownCallerError as error:  # whose session is still good
        raise ForbiddenError("That is not your present password: try again.") from error
    visit.note("Changed their password")
    return _session(visit, account)


def _session(visit: Visit, account: Account) -> Session:
    return Session(visit.box.sessions.begin(account), account.user, account.role)


@contextmanager
def _guessing(visit: Visit, failure: str) -> Iterator[None]:
    with visit.box.throttle.attempt(visit.address):
        try:
            yield
        except UnknownCallerError:
            visit.note(failure)
            raise
