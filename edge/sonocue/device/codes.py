"""Random codes that people read out and type."""

import re
import secrets
from itertools import batched

ALPHABET = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"  # Crockford's, with no letter that reads as a digit
_FORGIVEN = str.maketrans("OIL", "011")


def new_code(length: int) -> str:
    return "".join(secrets.choice(ALPHABET) for _ in range(length))


def spelt(code: str) -> str:
    return "-".join(map("".join, batched(code, 4, strict=False)))


def as_typed(text: str) -> str:
    """The code that was meant, whatever its case, spaces and dashes."""
    return re.sub(r"[\s\-\u2010-\u2015]", "", text).upper().translate(_FORGIVEN)


def matches(text: str, code: str) -> bool:
    return secrets.compare_digest(as_typed(text).encode(), code.encode())
