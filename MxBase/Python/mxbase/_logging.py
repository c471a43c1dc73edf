"""The library's log."""

import os
from typing import Literal

from mxbase import _native
from mxbase._values import Path


def configure_logging(level: Literal["debug", "info", "warning", "error", "off"], file: Path | None = None) -> None:
    """Sets the level for the whole process. Lines go to standard error, and are also appended to `file`."""
    _native.configure_logging(level, os.fspath(file or ""))
