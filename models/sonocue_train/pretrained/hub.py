"""Fetching other people's weights without reporting to anyone."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from sonocue.errors import InputError, one_line


@contextmanager
def loading(name: str, advice: str) -> Iterator[None]:
    """Whatever goes wrong inside becomes one line that ends with the advice."""
    # Or transformers would ask a web service to convert a model that has only pickled weights.
    os.environ["DISABLE_SAFETENSORS_CONVERSION"] = "1"
    from huggingface_hub import constants

    constants.HF_HUB_DISABLE_TELEMETRY = True
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # the libraries' errors share no narrower base
        cause = one_line(error).partition(". ")[0].rstrip(".")
        raise InputError(f"Cannot load {name} ({cause}): {advice}.") from error
