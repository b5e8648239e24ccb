"""The label that tells people how to reach a box, and that it is the right one."""

import io
from dataclasses import dataclass
from html import escape

import segno

from sonocue.device.certificate import CABLE_ADDRESS, host_name
from sonocue.device.codes import spelt

HTTPS_PORT = 8443


@dataclass(frozen=True)
class Label:
    name: str
    port: int
    fingerprint: str
    secret: str | None  # until the box is claimed

    @property
    def url(self) -> str:
        return f"https://{host_name()}:{self.port}"

    @property
    def cable_url(self) -> str:
        return f"https://{CABLE_ADDRESS}:{self.port}"

    @property
    def link(self) -> str:
        """A browser keeps what follows # to itself."""
        return f"{self.url}/manage/#claim={spelt(self.secret)}" if self.secret else self.url

    def text(self) -> str:
        drawn = io.StringIO()
        segno.make_qr(self.link).terminal(drawn, compact=True)
        return "\n".join([self.name, *(f"{a:<13}{b}" for a, b in self._rows()), drawn.getvalue()])

    def svg(self) -> str:
        """100 by 38 mm."""
        lines = "".join(
            f'<text x="37" y="{13.5 + 4.5 * n}">{title}</text>'
            f'<text x="50" y="{13.5 + 4.5 * n}" font-family="monospace">{escape(value)}</text>'
            for n, (title, value) in enumerate(self._rows())
        )
        size = min(4.0, 100 / len(self.name))
        return (
            '<svg xmlns="http://www.w3.org/2000/svg" width="100mm" height="38mm" '
            'viewBox="0 0 100 38" font-family="sans-serif" font-size="2">'
            '<rect width="100" height="38" fill="white"/>'
            f'<image x="1" y="1" width="36" height="36" href="{qr_image(self.link)}"/>'
            f'<text x="37" y="8" font-size="{size:.1f}" font-weight="bold">{escape(self.name)}'
            f"</text>{lines}</svg>\n"
        )

    def _rows(self) -> list[tuple[str, str]]:
        halves = (
            bytes.fromhex(half).hex(" ", 2)
            for half in (self.fingerprint[:32], self.fingerprint[32:])
        )
        rows = [("Address", self.url), ("By cable", self.cable_url)]
        rows += zip(("SHA-256", ""), halves, strict=True)
        return [*rows, ("Secret", spelt(self.secret))] if self.secret else rows


def qr_image(link: str) -> str:
    return str(segno.make_qr(link).png_data_uri(scale=8))
