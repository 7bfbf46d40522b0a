"""Errors whose message is meant for the user."""


class LearningsError(Exception):
    """Something the user can put right. The message is one line: the cause, then the remedy."""


class UsageError(LearningsError):
    """The command was called wrongly."""


class MalformedError(LearningsError):
    """A file cannot be read as what it should be. The caller adds the file's name."""
