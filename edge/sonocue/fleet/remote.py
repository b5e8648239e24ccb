"""One box, over HTTPS. Nothing is sent to it until its certificate has been checked."""

import hashlib
import ssl
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

import httpx

from sonocue.errors import InputError, one_line
from sonocue.fleet.inventory import Listed

_CONNECT_S = 5.0
_ANSWER_S = 30.0


class UnheardError(InputError):
    """The box is off, or out of reach, and nothing was asked of it."""


@dataclass(frozen=True)
class Login:
    user: str
    password: str = field(repr=False)


class Remote:
    def __init__(self, client: httpx.Client) -> None:
        self._client = client

    def ask(self, method: str, path: str, **options: Any) -> Any:
        try:
            answer = self._client.request(method, path, **options)
            body = answer.json() if answer.content else None
            if answer.is_success:
                return body
            refusal = str(body["detail"] if isinstance(body, dict) else answer.status_code)
        except (httpx.HTTPError, ValueError, KeyError) as error:
            cause = one_line(error) or type(error).__name__
            raise InputError(f"It stopped answering ({cause}): check it, and repeat.") from error
        raise InputError(refusal)


@contextmanager
def signed_in(box: Listed, login: Login) -> Iterator[Remote]:
    url = httpx.URL(scheme="https", host=box.host, port=box.port, path="/api")
    trust = _trusting(box)
    with httpx.Client(base_url=url, verify=trust, timeout=_ANSWER_S, trust_env=False) as client:
        remote = Remote(client)
        session = remote.ask("POST", "/session", json=vars(login))
        client.headers["Authorization"] = f"Bearer {session['token']}"
        try:
            yield remote
        finally:
            with suppress(InputError):
                remote.ask("DELETE", "/session", timeout=_CONNECT_S)


def _trusting(box: Listed) -> ssl.SSLContext:
    """A context that accepts this box's certificate and no other."""
    try:
        certificate = ssl.get_server_certificate((box.host, box.port), timeout=_CONNECT_S)
    except OSError as error:
        raise UnheardError(f"No answer at {box.host}:{box.port} ({one_line(error)}).") from error
    found = hashlib.sha256(ssl.PEM_cert_to_DER_cert(certificate)).hexdigest()
    if found != box.fingerprint:
        raise InputError(
            f"Its certificate is not the inventory's (it begins {found[:8]}), so nothing was sent: "
            "check the address, and read the fingerprint from the box itself."
        )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = False  # the fingerprint says more, and addresses change
    context.load_verify_locations(cadata=certificate)
    return context
