"""isolated.py COMMAND...: runs a command that starts Ray, whose defaults reach outside the machine.

It gets a network with nothing but loopback, and Ray's reports are switched off. All its processes end with it. The exit
status is 77 where that cannot be had.
"""

import fcntl
import os
import socket
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

UNAVAILABLE = 77
_UNSHARE = ["unshare", "--map-root-user", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
_INSIDE = "--inside"


def has_only_loopback() -> bool:
    return [name for _, name in socket.if_nameindex()] == ["lo"]


def is_isolated() -> bool:
    return has_only_loopback() and os.environ.get("MXBASE_ISOLATED") == "1"


def enter(command: list[str]) -> int:
    try:
        subprocess.run([*_UNSHARE, "true"], check=True)
    except (OSError, subprocess.CalledProcessError):
        return UNAVAILABLE
    # The paths of Ray's sockets must be short.
    with tempfile.TemporaryDirectory(prefix="mx", dir="/tmp") as home:
        # With this file Ray does not ask which cloud it is in.
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        environment = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith("RAY_") and not name.lower().endswith("_proxy")
        } | {
            "HOME": home,
            "XDG_CACHE_HOME": os.environ.get("XDG_CACHE_HOME") or str(Path.home() / ".cache"),
            "RAY_TMPDIR": home,
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
            "MXBASE_ISOLATED": "1",
        }
        return subprocess.run([*_UNSHARE, sys.executable, __file__, _INSIDE, *command], env=environment).returncode


def run_inside(command: list[str]) -> int:
    if not is_isolated():
        return UNAVAILABLE
    set_flags, up = 0x8914, 1
    with socket.socket() as reports:
        fcntl.ioctl(reports, set_flags, struct.pack("16sH22x", b"lo", up))
        # It is ours, and never listens.
        reports.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{reports.getsockname()[1]}/"
        child = os.posix_spawnp(command[0], command, os.environ | {"RAY_USAGE_STATS_REPORT_URL": url})
        # As process 1 we inherit all orphans.
        while (ended := os.wait())[0] != child:
            pass
        return os.waitstatus_to_exitcode(ended[1])


if __name__ == "__main__":
    sys.exit(run_inside(sys.argv[2:]) if sys.argv[1] == _INSIDE else enter(sys.argv[1:]))
