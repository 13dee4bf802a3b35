"""The footprints that a plan's parameters name, which travel beside their workload's files."""

import hashlib
from pathlib import Path

from twinbench.workloads.definition import variable
from twinbench.workloads.files import guest_folder
from twinbench.workloads.footprint import read_footprint
from twinbench.workloads.points import Point
from twinbench.workloads.settings import Settings


class Attachments:
    def __init__(self, folder: Path) -> None:
        """`folder` is the plan's."""
        self._folder = folder
        self._contents: dict[str, bytes] = {}
        self._with_traffic: set[str] = set()
        self.files: dict[str, bytes] = {}
        self.warnings: list[str] = []

    def attach(self, point: Point, settings: Settings) -> Point:
        """The point with each footprint's path in the guest, in place of its path on the host."""
        definition, env = point.definition, dict(point.env)
        for name in (name for name, each in definition.params.items() if each.kind == "footprint"):
            written = env[variable(name)]
            with settings.blaming(name):
                content = self._read(written)
            path = f"footprints/{hashlib.sha256(written.encode()).hexdigest()[:16]}.json"
            self.files[f"{guest_folder(definition.name)}/{path}"] = content
            env[variable(name)] = path
            if definition.name == "replay" and written not in self._with_traffic:
                definition = definition.changed(backend=None)  # which spares it a driver
        return point.changed(definition=definition, env=env)

    def _read(self, written: str) -> bytes:
        if written not in self._contents:
            footprint = read_footprint(written, self._folder)
            self._contents[written] = footprint.for_guest()
            if footprint.uses_network:
                self._with_traffic.add(written)
            self.warnings += [f"{Path(written).name} {text}" for text in footprint.cautions()]
        return self._contents[written]
