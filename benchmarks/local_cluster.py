"""Several Ray nodes on this machine, for tests and benchmarks. It works only under isolated.py."""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from isolated import is_isolated


def parent_of(process: int) -> int:
    return int(Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[1])


def processes() -> list[int]:
    return [int(name) for name in os.listdir("/proc") if name.isdigit()]


def family_of(root: int) -> list[int]:
    """It and its descendants."""
    parents = {}
    for process in processes():
        with suppress(OSError):
            parents[process] = parent_of(process)
    family = [root]
    for member in family:
        family += [process for process, parent in parents.items() if parent == member]
    return family


class LocalCluster:
    """Its head does no work. `settings` are Ray's, by their names without `RAY_`."""

    def __init__(self, settings: Mapping[str, int]) -> None:
        if not is_isolated():
            raise RuntimeError("Ray must be started under isolated.py")
        from ray.cluster_utils import Cluster

        self._cluster: Any = Cluster()
        head = self._add(num_cpus=0, include_dashboard=False, _system_config=dict(settings))
        self.address: str = self._cluster.address
        self.logs = Path(head.get_logs_dir_path())
        self.nodes: set[int] = set()

    def _add(self, **options: object) -> Any:
        return self._cluster.add_node(node_ip_address="127.0.0.1", resources={"TPU": 0}, **options)

    def keep_nodes(self, count: int) -> None:
        """Adds nodes of one core until `count` are alive. A node goes by the number of its raylet's process."""
        while len(self.nodes) < count:
            self.nodes.add(self._add(num_cpus=1).all_processes["raylet"][0].process.pid)

    def node_of(self, process: int) -> int:
        (node,) = [node for node in self.nodes if process in family_of(node)]
        return node

    def signal_node(self, node: int, number: int) -> None:
        """Signals all its processes. It no longer counts as alive."""
        self.nodes.discard(node)
        for process in family_of(node):
            with suppress(ProcessLookupError):
                os.kill(process, number)
