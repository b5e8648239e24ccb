"""What every report is laid out with. `parts.html` has their style, tables and filmstrips."""

import base64

import cv2
import numpy as np
from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined, Template

from sonocue.arrays import Image

_STILL_WIDTH = 160


def template(package: str, name: str) -> Template:
    environment = Environment(
        loader=ChoiceLoader([PackageLoader(package, "."), PackageLoader(__package__, ".")]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["jpeg"] = _jpeg
    return environment.get_template(name)


def _jpeg(image: Image) -> str:
    size = _STILL_WIDTH, round(_STILL_WIDTH * image.shape[0] / image.shape[1])
    small = cv2.resize(np.asarray(image), size, interpolation=cv2.INTER_AREA)
    return (
        "data:image/jpeg;base64," + base64.b64encode(cv2.imencode(".jpg", small)[1].data).decode()
    )
