"""One SSH login, which runs a function of the `remote` package as root and installs nothing."""

import base64
import contextlib
import functools
import io
import shlex
import subprocess
import zipfile
from urllib.parse import urlsplit

from twinbench import paths
from twinbench.agent.system import write_all
from twinbench.errors import SshError
from twinbench.machines.address import read_query
from twinbench.machines.agent_client import AgentClient
from twinbench.machines.pipes import follow
from twinbench.plan.ssh_address import name_machine
from twinbench.process import find_program
from twinbench.text import one_line

LOST = 255  # ssh's own status
_NO_PYTHON, _NO_SUDO = 97, 96
_OPTIONS = (
    *("BatchMode=yes", "ConnectTimeout=20", "ServerAliveInterval=10", "ServerAliveCountMax=6"),
    *("ClearAllForwardings=yes", "RemoteCommand=none", "EscapeChar=none"),
    "ControlPath=none",  # a shared connection would hang after a reboot
)
# On one line and without single quotes, so that any login shell passes it on.
_START = (
    "for p in python3 $(seq -f python3.%g 14 -1 8) none; do "
    '$p -I -S -c "import sys; assert sys.version_info >= (3, 8)" 2> /dev/null && break; done; '
    f"[ $p = none ] && exit {_NO_PYTHON}; s=; "
    f'[ $(id -u) = 0 ] || {{ s="sudo -n"; $s true || exit {_NO_SUDO}; }}; '
    'exec $s $(command -v $p) -I -S -B -c "exec(input())" $SSH_CONNECTION'
)
# In memory, so a full disk is no obstacle. A Python built for glibc before 2.27 has no memfd.
_LOAD = (
    "import base64, sys, tempfile; f = tempfile.TemporaryFile(dir='/dev/shm', buffering=0); "
    "f.write(base64.b64decode({!r})); sys.path.insert(0, '/proc/self/fd/%d' % f.fileno()); "
    "from twinbench.remote.{} import {} as main; main(**{!a})\n"
)


class Login:
    """What the function prints goes to `agent`, and its errors to that one's console."""

    def __init__(self, uri: str, agent: AgentClient, function: str, **arguments: object) -> None:
        self._uri, self._agent = uri, agent
        if not (ssh := find_program("ssh")):
            raise SshError("ssh is not installed.", "Install OpenSSH's client.", may_pass=False)
        options = [f"-o{option}" for option in _OPTIONS]
        command = [ssh, "-T", "-a", "-x", *options, *_name_for_ssh(uri), f"sh -c '{_START}'"]
        pipe = subprocess.PIPE
        # In a session of its own, where it can ask nothing and Ctrl+C does not reach it.
        self._process = subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=pipe, bufsize=0, start_new_session=True
        )
        agent.attach(self.send)
        self._errors = follow(self._process.stderr, agent.console.add, lambda: None)
        follow(self._process.stdout, agent.on_data, agent.on_end)
        self.send(_LOAD.format(_pack(), *function.split("."), arguments).encode())

    @property
    def status(self) -> int | None:
        return self._process.poll()

    def send(self, data: bytes) -> None:
        assert self._process.stdin
        with contextlib.suppress(BrokenPipeError, ValueError):  # the end of its output says so
            write_all(self._process.stdin.fileno(), data)

    def close(self) -> None:
        assert self._process.stdin
        self._process.terminate()
        self._process.wait()
        self._process.stdin.close()

    def explain_silence(self) -> SshError:
        """Why the function never began."""
        self._errors.join(2)
        name, said = name_machine(self._uri), self._agent.console.text()
        typed = shlex.join(["ssh", *(x for x in _name_for_ssh(self._uri) if x != "--")])
        last = one_line(said.strip().rpartition("\n")[2])[-300:] or "it gave no answer"
        problem, hint = f"Cannot reach {name}: {last}", f"Check that `{typed}` logs in unasked."
        for_good = True
        if "IDENTIFICATION HAS CHANGED" in said:
            problem = f"The host key of {name} has changed, so it may be another machine."
            hint = f"Find out why. If all is well, `{typed}` shows how to forget the old key."
        elif "Host key verification failed" in said:
            problem = f"The host key of {name} is not known here."
            hint = f"Log in once with `{typed}`, and compare its fingerprint."
        elif self.status == _NO_PYTHON:
            problem, hint = f"{name} has no Python 3.8 or later.", "Install python3 there."
        elif self.status == _NO_SUDO:
            problem = f"The login to {name} is not root's, and sudo did not let it in: {last}"
            hint = "Log in as root, or give that user sudo without a password."
        else:
            for_good = False
        error = SshError(problem, hint, may_pass=not for_good)
        # ssh names addresses and users that no report could find again to redact them.
        error.cause, error.public = f"Cannot reach {name}", SshError("Cannot reach the machine.")
        return error


def _name_for_ssh(uri: str) -> list[str]:
    parts, given = urlsplit(uri), read_query(uri)
    known = given.get("known_hosts")
    options = {
        "-p": parts.port,
        "-l": parts.username,
        "-i": given.get("keyfile"),
        "-o": known and f'UserKnownHostsFile="{known}"',
    }
    # Not `hostname`, which is in lower case: ssh's configuration tells the cases apart.
    host = parts.netloc.rpartition("@")[2].removesuffix(f":{parts.port}").strip("[]")
    return [*(str(word) for pair in options.items() if pair[1] for word in pair), "--", host]


@functools.cache
def _pack() -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("twinbench/__init__.py", "")
        shared = (paths.AGENT / f"{name}.py" for name in ("__init__", "frames", "system"))
        for file in (*shared, *paths.REMOTE.glob("*.py")):
            archive.writestr(f"twinbench/{file.parent.name}/{file.name}", file.read_bytes())
    return base64.b64encode(packed.getvalue())
