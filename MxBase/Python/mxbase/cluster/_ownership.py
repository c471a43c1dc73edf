"""One writer for each camera, even while a node that Ray has given up is still running."""

import os
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_CHECK_SECONDS = 0.25


@contextmanager
def owning(file: Path) -> Iterator[None]:
    """Takes over from any earlier owner. This process ends, as if killed, when a later one does the same."""
    token = uuid.uuid4().hex
    had_owner = file.exists()
    file.parent.mkdir(parents=True, exist_ok=True)
    claim = file.with_name(token)
    claim.write_text(token)
    claim.replace(file)
    over = threading.Event()

    def watch() -> None:
        while not over.wait(_CHECK_SECONDS):
            with suppress(OSError):
                if file.read_text() != token:
                    os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
    if had_owner:
        time.sleep(2 * _CHECK_SECONDS)
    try:
        yield
    finally:
        over.set()
