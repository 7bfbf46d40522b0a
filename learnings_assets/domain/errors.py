"""Errors whose message is meant for the user."""


class LearningsError(Exception):
    """Something the user can put right. The message is one line: the cause, then the remedy."""


class UsageError(LearningsError):
    """The command was called wrongly."""


class StopError(LearningsError):
    """Nothing more can be written, so the command ends instead of going on to its next step."""


class MalformedError(LearningsError):
    """A file cannot be read as what it should be. The caller adds the file's name."""


class DeferredError(LearningsError):
    """A judgement has to wait, as for tomorrow's budget. Nothing went wrong, and its input stays pending."""


class BatchedError(DeferredError):
    """A judgement waits for the results of a batch."""


class HaltedError(DeferredError):
    """No call can succeed until the user does something, or until later."""


class BadReplyError(LearningsError):
    """The model gave no usable answer to one request, which will be made again."""


class ParkedError(LearningsError):
    """The model has failed on this subject so often that it is not asked again."""
