"""A run's stay on this machine: taking it, rebooting it, and giving it back as it was."""

from __future__ import annotations

import os
import subprocess
import time
from pathlib import Path

from ..agent.frames import Message
from . import kernels, lease, once, sandbox
from .describe import describe
from .system import PATH, THIS_BOOT, Refusal, UsualBoot, at, boot_token, remove, run

_SETTLING_SECONDS = 300
_LEAVING = f"{THIS_BOOT}-leaving"  # until the reboot into its own settings


class Visit:
    """One connection. `address` is the one that it came to, and `within` the operator's folder."""

    def __init__(self, address: str, within: str | None) -> None:
        self._address, self._folder = address, lease.choose_folder(within)
        self.holds, self._pid = False, os.getpid()

    def describe(self) -> Message:
        return describe(self._address, self._folder)

    def describe_usual(self) -> Message:
        """As it is by itself, whatever a run has it boot with just now."""
        if not boot_token():
            return self.describe()
        state = lease.read()
        if state is None:
            hint = "Reboot it, as `twinbench clean --remove --allow-reboot --connect` does."
            raise Refusal("still runs with the settings of an earlier run's arm", hint)
        return dict(state["usual"])

    def read_lease(self) -> Message:
        state = lease.read()
        if state is None:
            return {"token": boot_token()}
        folders = (Path(folder) for folder in (*state["folders"], *state["modules"]))
        size = sum(file.lstat().st_blocks * 512 for x in folders for file in x.rglob("*"))
        return {
            **state,
            "usual": None,
            "live": lease.is_live(state),
            "size": size,
            "token": boot_token(),
        }

    def take(self, terms: Message, again: bool) -> Message:
        """`terms` are the controller's `Terms`. `again`: only if that runner has it already."""
        with lease.locked():
            state = lease.read()
            if again and (state is None or state["runner"] != terms["runner"]):
                return {"taken": False}
            if at(_LEAVING).exists():
                return {"taken": False}
            if state and state["run"] != terms["run"] and lease.is_live(state):
                return {"taken": False, "ahead": state["run"]}
            lease.end_last_holder()
            sandbox.end_all()
            unused = state is not None and _withdraw(state)
            state = {"folders": [], "modules": {}, **(state or {}), **terms}
            state["usual"] = self.describe_usual()
            state["folders"] = [x for x in state["folders"] if x != str(self._folder)]
            state["folders"].append(str(self._folder))
            if not self._folder.parent.is_dir():
                raise Refusal(f"has no folder {self._folder.parent}", "Name another in ?folder=.")
            lease.save(state)
            self._folder.mkdir(mode=0o700, exist_ok=True)
            lease.renew()
            self.holds = True
        return {"taken": True, "unused": unused, "token": boot_token(), "usual": state["usual"]}

    def settle(self) -> None:
        """No trial should meet the end of the boot."""
        deadline = time.monotonic() + _SETTLING_SECONDS
        while at("run/systemd/system").exists() and time.monotonic() < deadline:
            asked = ["systemctl", "is-system-running"]
            said = subprocess.run(asked, capture_output=True, env={"PATH": PATH}).stdout
            if said.strip() not in (b"initializing", b"starting"):
                return
            time.sleep(2)

    def boot_once(
        self, token: str, words: list[str], kernel: str | None, microcode: str | None
    ) -> None:
        usual = UsualBoot(*lease.read_own()["usual"]["boot"])
        if kernel and at("sys/fs/selinux/enforce").exists():
            # Debian's kernels would leave it off, and the next boot would relabel every file.
            words = ["security=selinux", *words]
        own = kernels.files_of(kernel) if kernel else []
        once.offer(usual, token, words, own, self._folder / microcode if microcode else None)
        try:
            self.reboot()
        except Refusal:
            once.find_loader().withdraw()
            raise

    def give_back(self, runner: str | None, may_reboot: bool) -> None:
        """Unless another runner has it by now. It reboots only out of an arm's settings."""
        with lease.locked():
            state, self.holds = lease.read(), False
            if state and state["runner"] != runner:
                raise Refusal("has been taken by another runner meanwhile", "Leave it to that one.")
            try:
                if state:
                    lease.end_last_holder()
                    _withdraw(state)
                    sandbox.end_all()
                    for path in (
                        *state["modules"],
                        *state["folders"],
                        at(lease.HOME),
                        at(THIS_BOOT),
                    ):
                        remove(Path(path))
                    os.sync()
            finally:  # a process that cannot be ended is all the more reason
                if may_reboot and boot_token():
                    at(_LEAVING).touch()
                    self.reboot()

    def reboot(self) -> None:
        try:
            run("reboot", hint="See what prevents that, as with `systemd-inhibit --list`.")
        except Refusal:
            remove(at(_LEAVING))
            raise

    def wait_to_give_back(self) -> None:
        """The controller has gone without a word. If it is back in time, it ends this process."""
        if os.fork():
            return
        os.setsid()
        for descriptor in range(3):  # sshd waits until they are closed
            os.dup2(os.open(os.devnull, os.O_RDWR), descriptor)
        with lease.locked():
            if not lease.was_renewed_by(self._pid):
                return
            lease.renew()
            sandbox.end_all()
        state = lease.read_own()
        time.sleep(state["patience"])
        self.give_back(state["runner"], state["may_reboot"])


def _withdraw(state: lease.State) -> bool:
    """Finding nothing proves nothing while the partition that it is on is not mounted."""
    boot = state["usual"]["boot"]
    if boot and not any((folder := Path(UsualBoot(*boot).kernel).parent).glob("*")):
        hint = "Mount it, then resume the run or use `twinbench clean --connect`."
        raise Refusal(f"has not mounted {folder}, where its kernels are", hint)
    return once.find_loader().withdraw()
