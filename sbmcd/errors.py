"""The failures that users are told about in plain words."""

import re


class SbmcdError(Exception):
    """A run could not give a result."""

    exit_status = 1


class InputError(SbmcdError, ValueError):
    """A file or an option is wrong. The message names the cause and the remedy."""

    exit_status = 2


def gist(fault: Exception | str) -> str:
    """The first sentence of a library's message, without a leading [place in its source]."""
    return re.split(r"\.?\n|\. |\.$", re.sub(r"^\[\S+\] ", "", str(fault).strip()))[0]
