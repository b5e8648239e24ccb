"""Accounts, tablets, and the log of what they did."""

from dataclasses import dataclass

from fastapi import Request

from sonocue.device.access import Password, StaffRole
from sonocue.device.audit import Entry
from sonocue.device.label import qr_image
from sonocue.device.records import Name
from sonocue.device.roles import Role
from sonocue.device.sessions import PAIRING_S
from sonocue.errors import InputError
from sonocue.web.api.callers import Body, Visiting, routes
from sonocue.web.guard import is_secure

technicians = routes(Role.TECHNICIAN)


class NewAccount(Body):
    user: Name
    role: StaffRole
    password: Password


@dataclass(frozen=True)
class AccountSeen:
    id: str
    user: str
    role: Role


@dataclass(frozen=True)
class Named:
    id: str
    name: str


@dataclass(frozen=True)
class PairingCode:
    code: str
    valid_s: float
    url: str
    qr: str


@technicians.get("/accounts")
def accounts(visit: Visiting) -> list[AccountSeen]:
    return [AccountSeen(one.id, one.user, one.role) for one in visit.box.access.known.accounts]


@technicians.post("/accounts")
def add_account(visit: Visiting, body: NewAccount) -> AccountSeen:
    account = visit.box.access.add(body.user, body.role, body.password)
    visit.note(f"Added the {account.role} “{account.user}”")
    return AccountSeen(account.id, account.user, account.role)


@technicians.delete("/accounts/{account_id}", status_code=204)
def remove_account(visit: Visiting, account_id: str) -> None:
    if visit.caller and visit.caller.id == account_id:
        raise InputError("That is your own account: ask another technician to remove it.")
    account = visit.box.access.remove(account_id)
    visit.note(f"Removed the {account.role} “{account.user}”")


@technicians.get("/tablets")
def tablets(visit: Visiting) -> list[Named]:
    return [Named(tablet.id, tablet.name) for tablet in visit.box.access.known.tablets]


@technicians.post("/tablets/code")
def pairing_code(visit: Visiting, request: Request) -> PairingCode:
    """It pairs one tablet, and replaces any earlier code."""
    # The address that works for the technician is the likeliest to work for the tablet.
    base = str(request.base_url) if is_secure(request.scope) else f"{visit.box.label().url}/"
    code = visit.box.sessions.pairing_code()
    url = f"{base}manage/#pair={code}"
    visit.note("Made a pairing code")
    return PairingCode(code, PAIRING_S, url, qr_image(url))


@technicians.delete("/tablets/{tablet_id}", status_code=204)
def unpair(visit: Visiting, tablet_id: str) -> None:
    visit.note(f"Unpaired the tablet “{visit.box.access.unpair(tablet_id).name}”")


@technicians.get("/audit")
def audit(visit: Visiting) -> list[Entry]:
    """The latest entries, newest first."""
    return visit.box.audit.recent()
