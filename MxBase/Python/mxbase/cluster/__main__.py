"""The command line."""

import argparse
import importlib.util
import json
import math
import os
import sys
from typing import Any, NoReturn

from mxbase import ConfigError, Error, __version__, _native
from mxbase.cluster._plan import Plan, say

_HIDDEN_ARGUMENTS = "MXCLUSTER_ARGUMENTS"
_WRONG_USAGE = 2


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        # A later flag would make today's abbreviations ambiguous.
        super().__init__(allow_abbrev=False, **options)

    def error(self, message: str) -> NoReturn:
        super().error(_native.without_passwords(message))


def _amount(text: str) -> float:
    try:
        amount = float(text)
    except ValueError:
        amount = math.nan
    if not (0.01 <= amount < 1 or (amount.is_integer() and 1 <= amount <= 1024)):
        raise argparse.ArgumentTypeError(f"expected a fraction from 0.01, or a whole number up to 1024, not '{text}'")
    return amount


def _parse(words: list[str]) -> argparse.Namespace:
    parser = _Parser(prog="mxcluster", description="Runs a pipeline's sources on a Ray cluster that you have started.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", required=True)
    files = commands.add_parser("files", help="spread an archive of files over the cluster")
    cameras = commands.add_parser("cameras", help="run each camera as an actor, until Ctrl-C")
    for command in (files, cameras):
        add = command.add_argument
        add("pipeline", help="a YAML file, or the name of a shipped pipeline")
        add("-i", "--input", action="extend", nargs="+", default=[], metavar="[NAME=]URI", help="replaces its sources")
        add("-o", "--output", default="out", metavar="DIR", help="a folder that all nodes share (default: out)")
        add("--set", action="append", default=[], metavar="STAGE.KEY=VALUE", help="changes one key of one stage")
        add("--address", metavar="HOST:PORT", help="of the head node (default: RAY_ADDRESS, or this machine's cluster)")
        add("--cpus", type=_amount, default=1, metavar="N", help="cores for each source (default: 1)")
        add("--gpus", type=_amount, default=0, metavar="N", help="GPUs for each source (default: none)")
    files.add_argument("--resume", action="store_true", help="skip the files that summary.json lists as done")
    return parser.parse_args(words)


def _run(arguments: argparse.Namespace) -> int:
    if importlib.util.find_spec("ray") is None:
        raise Error("mxcluster needs Ray: install mxbase[ray]")
    plan = Plan(arguments.pipeline, arguments.input, arguments.output, arguments.set)
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    os.environ.setdefault("RAY_DEDUP_LOGS", "0")  # It would take two cameras' lines for one.
    from mxbase.cluster import _cameras, _files, _session

    session = _session.Session(arguments.address, arguments.cpus, arguments.gpus)
    return _files.run(plan, session, arguments.resume) if arguments.command == "files" else _cameras.run(plan, session)


def execute(words: list[str]) -> int:
    arguments = _parse(words)
    try:
        return _run(arguments)
    except KeyboardInterrupt:
        return 130
    except (Error, OSError) as error:
        # Located mistakes stand bare, so that editors can jump to them.
        say(str(error) if isinstance(error, ConfigError) else f"error: {error}")
        return _WRONG_USAGE


def main() -> int:
    """Starts itself again with no arguments: Ray records its driver's command line, which may hold passwords."""
    if hidden := os.environ.pop(_HIDDEN_ARGUMENTS, None):
        with open(int(hidden)) as file:
            words = json.load(file)
        return execute(words)
    _parse(sys.argv[1:])
    # A variable could not hold a long list of files.
    descriptor = os.memfd_create("arguments", 0)
    os.pwrite(descriptor, json.dumps(sys.argv[1:]).encode(), 0)
    environment = os.environ | {_HIDDEN_ARGUMENTS: str(descriptor)}
    os.execve(sys.executable, [sys.executable, "-P", "-m", "mxbase.cluster"], environment)


if __name__ == "__main__":
    sys.exit(main())
