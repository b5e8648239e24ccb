"""Brings a whole box up, and down again."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from urllib.parse import urlsplit

from sonocue.capture.grabber import Grabber
from sonocue.device.certificate import fingerprint, make_certificate
from sonocue.device.home import Home
from sonocue.errors import InputError
from sonocue.screen.box import Size
from sonocue.service.box import Box
from sonocue.service.config import Pinned
from sonocue.web.api.app import create_box_app
from sonocue.web.server import EVERYWHERE, Tls, serve
from sonocue_collar.link import Link


@contextmanager
def serving(
    home: Home,
    pinned: Pinned,
    open_video: Callable[[str | None, Size], Grabber],
    link: Link,
    port: int,
    https_port: int | None = None,
    listen: str | None = None,
) -> Iterator[tuple[Box, list[str]]]:
    """Yield the box, whose loop the caller turns, and its addresses, with loopback's first."""
    with home.locked(), ExitStack() as stack:
        box = stack.enter_context(closing(Box(home, pinned, open_video, link)))
        app, certified = create_box_app(box), False
        with suppress(InputError):  # the collar can still guide, and `doctor` says what is wrong
            if not home.certificate.exists():
                make_certificate(home.certificate)
            certified = bool(fingerprint(home.certificate))
        urls = [stack.enter_context(serve(app, port))]
        if https_port is not None and certified:
            tls = Tls(home.certificate, listen or EVERYWHERE)
            urls.append(stack.enter_context(serve(app, https_port, tls)))
            box.https_port = urlsplit(urls[1]).port or https_port
        yield box, urls
