"""The error that a user can put right."""


class InputError(ValueError):
    """Bad input. The message is one line that names the cause and the fix."""


def one_line(error: Exception) -> str:
    """A library's error, short enough to quote inside one of ours."""
    return " ".join(" ".join(str(error).splitlines()[:3]).split())
