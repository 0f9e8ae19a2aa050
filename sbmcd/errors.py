"""The failures that users are told about in plain words."""


class SbmcdError(Exception):
    """A run could not give a result."""

    exit_status = 1


class InputError(SbmcdError, ValueError):
    """A file or an option is wrong. The message names the cause and the remedy."""

    exit_status = 2
