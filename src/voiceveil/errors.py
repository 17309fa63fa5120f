"""Errors whose message is written for the user and holds nothing that was said."""


class VoiceveilError(Exception):
    """Something could not be done; the message names the cause."""


class UsageError(VoiceveilError):
    """The request itself is wrong. Nothing has been written."""
