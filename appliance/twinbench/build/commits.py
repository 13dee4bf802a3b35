"""Kernels from the commits of a git tree. The tree itself is only read."""

import os
import re
import shutil
from pathlib import Path
from typing import NamedTuple

from twinbench import paths
from twinbench.build.kernel_sources import BuildTree
from twinbench.errors import BuildError, InputError
from twinbench.model.bisection import Candidate
from twinbench.process import ProgramError, find_program, run_program
from twinbench.progress import Progress, Update
from twinbench.text import last_lines, one_line

_TOOLS = ("git", "ccache", "make", "gcc", "flex", "bison", "bc")
_INSTALL = f"On Debian or Ubuntu: sudo apt install {' '.join(_TOOLS)} libelf-dev libssl-dev"
_LISTED = re.compile(r"^([->])([0-9a-f]{40,}) ([0-9a-f ]*)\t(.*)", re.MULTILINE)
_ERROR = re.compile(r"error:|undefined reference|not found|\*\*\*", re.IGNORECASE)  # and no error.o
_MOST_COMMITS = 40_000  # two or three releases
_NAME = 12  # digits of a commit's id
# A newer compiler's warnings must not fail old commits, and a distribution's keys are not at hand.
_OVERRIDES = """
# CONFIG_WERROR is not set
# CONFIG_LOCALVERSION_AUTO is not set
CONFIG_SYSTEM_TRUSTED_KEYS=""
CONFIG_SYSTEM_REVOCATION_KEYS=""
CONFIG_MODULE_SIG_KEY="certs/signing_key.pem"
"""


class BrokenCommit(BuildError):
    """The fault of this commit, and not of the host."""


def list_commits(tree: Path, good: str, bad: str) -> tuple[list[Candidate], int]:
    """Those that only `bad` has, after the parents that they start from; and good's place."""
    if missing := [tool for tool in _TOOLS if not find_program(tool)]:
        raise InputError(f"Building kernels needs {', '.join(missing)}.", _INSTALL)
    first, last = (_find_commit(tree, name) for name in (good, bad))
    if first == last or _git(tree, "rev-list", "-n1", f"{last}..{first}").strip():
        hint = "Give the older commit first. If they are on two branches, give their merge base."
        raise InputError(f"{good} is not an ancestor of {bad}.", hint)
    if not _git(tree, "ls-tree", last, "Kbuild").strip():
        raise InputError(
            f"{tree} is not the top of a Linux tree.", "Give the folder that has Kbuild."
        )
    if (count := int(_git(tree, "rev-list", "--count", f"{first}..{last}"))) > _MOST_COMMITS:
        hint = "First find the release that brought the change, with a plan of those kernels."
        raise InputError(f"{count:,} commits are more than {_MOST_COMMITS:,}.", hint)
    options = "--boundary", "--topo-order", "--reverse", "--format=%m%H %P%x09%s"
    listed = _LISTED.findall(_git(tree, "rev-list", *options, f"{first}..{last}"))
    listed.sort(key=lambda each: each[0] != "-")
    places = {commit: at for at, (_, commit, _, _) in enumerate(listed)}
    return [
        Candidate(
            name=commit[:_NAME],
            parents=() if mark == "-" else tuple(places[each] for each in parents.split()),
            commit=commit,
            title=one_line(title)[:100],
        )
        for mark, commit, parents, title in listed
    ], places[first]


def _find_commit(tree: Path, name: str) -> str:
    try:
        found = _git(tree, "rev-parse", "--verify", "--end-of-options", f"{name}^{{commit}}")
    except ProgramError as error:
        hint = "Give a git tree of Linux, then a good and a bad commit, tag or branch of it."
        raise InputError(
            f"{tree} has no commit {name}:\n{last_lines(error.output, 2)}", hint
        ) from error
    return found.split()[-1]


def _git(tree: Path, *words: str | Path) -> str:
    return run_program(["git", "-C", tree, *words])


class Workshop(NamedTuple):
    """One checkout and one build folder serve all commits, so that make and ccache do the least."""

    tree: Path
    config: str | None
    folder: Path

    def kernel_of(self, commit: str) -> Path:
        return self.folder / "kernels" / commit[:_NAME]

    def build(self, commit: str, progress: Progress) -> Path:
        """Its `uname -r` ends in the commit, by which each boot is verified."""
        if (target := self.kernel_of(commit)).is_dir():
            return target
        step, source, built = (
            f"Building {commit[:_NAME]}",
            self.folder / "source",
            self.folder / "build",
        )
        progress(Update(step))
        with BuildError.explaining(f"Cannot build in {self.folder}", "Free some space there."):
            self._check_out(commit, source)

            def make(*targets: str) -> None:
                jobs = f"-j{len(os.sched_getaffinity(0))}"
                settings = f"O={built}", "CC=ccache gcc", f"LOCALVERSION=-g{commit[:_NAME]}"
                # A time stamp would make every build a new one for ccache.
                env = {
                    "CCACHE_DIR": str(paths.cache() / "ccache"),
                    "CCACHE_BASEDIR": str(self.folder),
                }
                env |= {"KBUILD_BUILD_TIMESTAMP": "1970-01-01", "KBUILD_BUILD_VERSION": "1"}
                try:
                    run_program(
                        ["make", "-C", source, jobs, *settings, *targets],
                        env=env,
                        on_line=lambda line: progress(Update(step, line)),
                    )
                except ProgramError as error:
                    raise _blame(commit, error.output.replace(f"{source}/", "")) from error

            if not (base := self.folder / "config").exists():
                if self.config is None:
                    make("defconfig")
                    make("kvm_guest.config")
                base.write_text((self.config or (built / ".config").read_text()) + _OVERRIDES)
            built.mkdir(exist_ok=True)
            shutil.copyfile(base, built / ".config")
            make("olddefconfig")
            make("bzImage", *["modules"] * ("CONFIG_MODULES=y" in (built / ".config").read_text()))
            unfinished = self.folder / "unfinished"
            shutil.rmtree(unfinished, ignore_errors=True)
            BuildTree(commit, built).copy_to(unfinished)
            target.parent.mkdir(exist_ok=True)
            return unfinished.rename(target)

    def _check_out(self, commit: str, source: Path) -> None:
        """It borrows the tree's objects. A clone would leave some out if that is shallow."""
        source.mkdir(parents=True, exist_ok=True)
        _git(source, "init", "--quiet")
        objects = _git(self.tree, "rev-parse", "--path-format=absolute", "--git-path", "objects")
        (source / ".git/objects/info/alternates").write_text(objects)
        (source / ".git" / "index.lock").unlink(missing_ok=True)  # of a process that was killed
        _git(source, "checkout", "--quiet", "--force", "--detach", commit)


def _blame(commit: str, output: str) -> BuildError:
    errors = list(filter(_ERROR.search, output.splitlines()))
    cause = one_line((errors or output.splitlines()[-1:] or [""])[0])[:200]
    if re.search("No space left|Killed|Cannot allocate memory|virtual memory exhausted", output):
        hint = "Free some disk space or memory, and give the same command again."
        return BuildError(
            f"This host failed to build {commit[:_NAME]}:\n{last_lines(output)}", hint
        )
    return BrokenCommit(f"it does not build: {cause}", _INSTALL)
