"""The exceptions. The native module raises the first four by name."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mxbase._summary import Summary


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


class RunError(Error):
    """A source or an output failed. The rest was still processed."""

    def __init__(self, summary: "Summary") -> None:
        super().__init__(summary)
        self.summary = summary

    def __str__(self) -> str:
        causes = [f"{source.name}: {source.error}" for source in self.summary.sources if source.error]
        return "\n".join(causes) or "an output failed; the log names it"
