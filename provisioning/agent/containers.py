"""Starting a command in a container: by chroot alone, or under crun or gVisor.

All three share this machine's network, and see the workload's files and its scratch folder.
"""

from __future__ import annotations

import contextlib
import json
import os
import re
import subprocess
from pathlib import Path
from typing import Any, NamedTuple

from .commands import USUAL_ENV
from .container_root import find_inside, find_user, mount_root, open_image, share, show_groups
from .frames import Message
from .system import PAYLOAD, RequestError

BUSYBOX = str(PAYLOAD / "bin/busybox")
_WORK = Path("/var/tmp/twinbench/.containers")  # on a disk, wherever the agent runs
_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
_WORDS = re.compile(r"""([^|&;<>()`\n'"\\]|'[^']*'|"[^"`\\(]*")+""")
_OPEN_FILES = 1 << 20
# As Docker grants them.
_CAPABILITIES = (
    "AUDIT_WRITE CHOWN DAC_OVERRIDE FOWNER FSETID KILL MKNOD NET_BIND_SERVICE NET_RAW SETFCAP "
    "SETGID SETPCAP SETUID SYS_CHROOT"
)
_SYSTEM_MOUNTS = [
    {"destination": "/proc", "type": "proc", "source": "proc"},
    {"destination": "/dev", "type": "tmpfs", "source": "tmpfs", "options": ["mode=755"]},
    {"destination": "/dev/pts", "type": "devpts", "source": "devpts", "options": ["ptmxmode=666"]},
    {"destination": "/dev/shm", "type": "tmpfs", "source": "shm", "options": ["mode=1777"]},
    {"destination": "/sys", "type": "sysfs", "source": "sysfs", "options": ["ro"]},
]


class Launch(NamedTuple):
    words: list[str]
    env: dict[str, str]  # all of it
    ports: list[int]  # of TCP, which the image says that it listens on


def prepare(
    container: Message,
    kind: str,
    command: str,
    folder: str,
    env: dict[str, str],
    cleanup: contextlib.ExitStack,
) -> Launch:
    """`container` has the `runtime`, and the label of the `image`'s disk if there is one."""
    label, runtime = container["image"], container["runtime"]
    config = open_image(label) if label else {}
    entry = [*(config.get("Entrypoint") or ()), *(config.get("Cmd") or ())]
    if not entry and command == 'exec "$@"':
        raise RequestError("the image has no entry point, so the workload must give a command")
    work = _WORK / os.urandom(6).hex()
    root = mount_root(label, work, cleanup)
    user, groups, home = find_user(root, config.get("User", ""))
    own = dict(each.partition("=")[::2] for each in config.get("Env") or ())
    here = str(PAYLOAD / folder)
    start = config.get("WorkingDir") or ("/" if entry and "$@" in command else here)
    find_inside(root, start).mkdir(parents=True, exist_ok=True)
    usual = {"PATH": _PATH, "HOME": home} if label else USUAL_ENV
    env = {**usual, **own, **env, "TWINBENCH_FILES": here, "TWINBENCH_START": start}
    shared = [str(PAYLOAD)]
    if scratch := env.get("TB_SCRATCH"):
        Path(scratch).mkdir(parents=True, exist_ok=True)
        Path(scratch).chmod(0o1777)
        shared.append(scratch)
    form = "words" if label and _WORDS.fullmatch(command.strip()) else "script"
    words = [BUSYBOX, "sh", str(PAYLOAD / "boot/in-container"), kind, form, command, *entry]
    exposed = (each.partition("/") for each in config.get("ExposedPorts") or ())
    ports = [int(port) for port, _, kind in exposed if kind in ("", "tcp") and port.isdecimal()]
    if runtime == "none" and not label:
        return Launch(words, env, ports)
    if runtime == "none":
        for each in ("/proc", "/dev", "/sys", *shared):
            share(each, root)
        ids = [f"+{each}" for each in groups]  # the sign keeps chroot from looking for a name
        who = f"--userspec=+{user}:{ids[0]}", f"--groups={','.join(ids)}"
        limit = "/usr/bin/prlimit", f"--nofile={_OPEN_FILES}"
        return Launch([*limit, "/usr/sbin/chroot", *who, str(root), *words], env, ports)
    specification = _specify(words, env, user, groups, shared if label else ["/run", *shared])
    if label:
        files = {"type": "RLIMIT_NOFILE", "soft": _OPEN_FILES, "hard": _OPEN_FILES}
        specification["process"]["rlimits"] = [files]
    (work / "config.json").write_text(json.dumps(specification))
    program = _call(runtime, work)
    cleanup.callback(_remove, program, work)
    return Launch([*program, "run", f"--bundle={work}", work.name], {"PATH": _PATH}, ports)


def _remove(program: list[str], work: Path) -> None:
    """One that was killed. Without control groups, its processes would outlive their runtime."""
    if any((work / "state").glob(f"{work.name}*")):
        words = [*program, "delete", "--force", work.name]
        subprocess.run(words, env={"PATH": _PATH}, capture_output=True, check=False)


def _call(runtime: str, work: Path) -> list[str]:
    """Neither takes a control group, so that the agent can end all that they start."""
    if runtime == "crun":
        show_groups()
        program = ["crun", "--cgroup-manager=disabled"]
    else:
        program = ["runsc", "--ignore-cgroups", "--network=host", "--host-uds=all"]
        program += ["--overlay2=none"]  # whose files skip fsync, and no other command sees
    return [*program, f"--root={work}/state"]


def _specify(
    words: list[str], env: dict[str, str], user: int, groups: list[int], shared: list[str]
) -> dict[str, Any]:
    granted = [f"CAP_{name}" for name in _CAPABILITIES.split()]
    sets = ("bounding",) if user else ("bounding", "effective", "permitted")
    binds = [{"destination": x, "type": "bind", "source": x, "options": ["rbind"]} for x in shared]
    return {
        "ociVersion": "1.0.2",
        "root": {"path": "root"},
        "hostname": os.uname().nodename,
        "process": {
            "args": words,
            "cwd": "/",
            "env": [f"{name}={value}" for name, value in env.items()],
            "user": {"uid": user, "gid": groups[0], "additionalGids": groups},
            "capabilities": dict.fromkeys(sets, granted),
        },
        "mounts": [*_SYSTEM_MOUNTS, *binds],
        "linux": {"namespaces": [{"type": kind} for kind in ("pid", "mount", "ipc", "uts")]},
    }
