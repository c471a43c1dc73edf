"""The exceptions. The native module raises the first four by name."""


class Error(Exception):
    """The base of all that MxBase raises."""


class ConfigError(Error):
    """A pipeline, card or settings file is wrong. The message has a line for each mistake."""


class InvalidArgumentError(Error, ValueError):
    """A call was given a value that it cannot use."""


class NotFoundError(Error, LookupError):
    """There is no such file, model, operator or source."""


class ClosedError(Error):
    """A picture was pushed after its source, or the run, had ended."""
