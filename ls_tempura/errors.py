"""Errors that are shown to the user as they are."""


class TempuraError(Exception):
    """Bad input or an unusable environment. The message is one line: the cause, then the remedy."""
