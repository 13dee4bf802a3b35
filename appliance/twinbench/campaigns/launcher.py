"""How a campaign has its runs made."""

from pathlib import Path
from typing import Protocol

from twinbench.planning.proposal import Proposal


class Launcher(Protocol):
    def start(self, run_file: Path, proposal: Proposal) -> None: ...

    def resume(self, run_file: Path) -> None: ...

    def wait(self, run_file: Path, interrupt: bool = False) -> None: ...
