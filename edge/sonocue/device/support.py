"""The file that is sent for help. It lists what goes in, so that no picture or secret can."""

import io
from contextlib import suppress
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from pydantic_core import to_json

from sonocue.device.checks import Health
from sonocue.device.home import Home
from sonocue.errors import InputError
from sonocue.screen.profile import read_profile

_NO_PIXELS = {"grey": True}
_WITHOUT_MARKS = {
    "depths": {"__all__": {"marker": _NO_PIXELS, "ruler": _NO_PIXELS}},
    "signs": {"__all__": {"live": _NO_PIXELS, "shown": _NO_PIXELS}},
}


def support_file(home: Home, health: Health) -> bytes:
    members: dict[str, object] = {"health": health, "settings": home.settings_or_defaults()}
    with suppress(InputError):  # the health says why
        members["profile"] = read_profile(home.profile).model_dump(exclude=_WITHOUT_MARKS)
    packed = io.BytesIO()
    with ZipFile(packed, "w") as archive:
        for name, value in members.items():  # undated, since a zip has no room for 1970
            archive.writestr(ZipInfo(f"{name}.json"), to_json(value, indent=2), ZIP_DEFLATED)
    return packed.getvalue()
