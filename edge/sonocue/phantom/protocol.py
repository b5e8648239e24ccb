"""The views and sides that the phantom has. The box reads these without loading the phantom."""

from sonocue.errors import InputError
from sonocue.exam.protocol import Protocol

VIEWS = {
    "sax_cca": "CCA, short axis",
    "sax_bulb": "Bulb, short axis",
    "sax_bifurcation": "Bifurcation, short axis",
    "lax_cca": "CCA, long axis",
    "lax_ica": "Probable ICA, long axis",
    "lax_eca": "Probable ECA, long axis",
}
SIDES = ("right", "left")
PROTOCOL = Protocol(views=VIEWS, home="sax_cca", sides=SIDES)


def require_carotid(protocol: Protocol) -> None:
    """The phantom can exercise only a bundle whose views and sides it has."""
    if not (protocol.views.keys() <= VIEWS.keys() and set(protocol.sides) == set(SIDES)):
        raise InputError(
            "This bundle's views or sides are not the phantom's: "
            "measure it with `sonocue eval --protocol replay --scans DIR`."
        )
