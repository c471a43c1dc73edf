"""A pipeline that is given as a dict, and overrides, as the text that the library reads."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from mxbase import _native
from mxbase._errors import ConfigError
from mxbase._values import plain

_DEEPEST = 32


class ConfigText:
    """JSON, which is YAML too, with one value on each line, so that a line's number tells the place in the dict."""

    def __init__(self, config: Mapping[str, Any]) -> None:
        lines = list(self._lines(config, "pipeline", "", 0))
        self.text = "\n".join(line for line, _ in lines).removesuffix(",")
        self._places = [place for _, place in lines]

    def with_places(self, error: ConfigError) -> ConfigError:
        """Puts places such as `stages[1].min_score` where the message has lines and columns."""
        return ConfigError(re.sub(r"<text>:(\d+):\d+", lambda found: self._places[int(found[1]) - 1], str(error)))

    def _lines(self, value: object, place: str, opening: str, depth: int) -> Iterator[tuple[str, str]]:
        if depth > _DEEPEST:
            raise ConfigError(f"{place}: nested deeper than {_DEEPEST} levels")
        value = plain(value)
        if isinstance(value, Mapping):
            yield opening + "{", place
            for key, item in value.items():
                # A source may be named after its URL by mistake.
                shown = _native.without_passwords(str(key))
                inner = f"{place}.{shown}" if depth else shown
                yield from self._lines(item, inner, _json(str(key), inner) + ": ", depth + 1)
            yield "},", place
        elif isinstance(value, list | tuple):
            yield opening + "[", place
            for index, item in enumerate(value):
                yield from self._lines(item, f"{place}[{index}]", "", depth + 1)
            yield "],", place
        else:
            yield opening + _json(value, place) + ",", place


def override_text(key: str, value: object) -> str:
    """As `mxpipe run --set` takes it."""
    value = plain(value)
    if value is None or isinstance(value, Mapping):
        raise ConfigError(f"{key}: an override must be a flag, a number, a text or a list, not {type(value).__name__}")
    return f"{key}={value if isinstance(value, str) else _json(value, key)}"


def _json(value: object, place: str) -> str:
    def convert(item: object) -> object:
        if (converted := plain(item)) is item:
            raise ConfigError(f"{place}: a pipeline cannot hold a value of type {type(item).__name__}")
        return converted

    return json.dumps(value, ensure_ascii=False, default=convert)
