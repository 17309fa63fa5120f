"""Errors whose message is written for the user and holds nothing that was said."""


class VoiceveilError(Exception):
    """Something could not be done; the message names the cause."""


class UsageError(VoiceveilError):
    """The request itself is wrong. Nothing has been written."""


def cause_of(error: BaseException) -> str:
    """Never the message of an unexpected error, which could quote what was said."""
    return str(error) if isinstance(error, VoiceveilError | OSError) else f"internal error ({type(error).__name__})"
