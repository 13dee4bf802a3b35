"""What libvirt does not tell of another machine's kernel, read through the same SSH login."""

import re
import subprocess

from twinbench.host.kernel_files import parse_cpu_list
from twinbench.machines.libvirt.ssh import ssh_command
from twinbench.text import one_line

_SECONDS = 30
_CPUS = "/sys/devices/system/cpu"
_FILES = {
    "kernel": "/proc/sys/kernel/osrelease",
    "cmdline": "/proc/cmdline",
    "boot_id": "/proc/sys/kernel/random/boot_id",
}
_GOVERNORS = f"{_CPUS}/cpufreq/*/scaling_governor"
_ISOLATED = f"{_CPUS}/isolated", f"{_CPUS}/nohz_full"
_READ = (*_FILES.values(), *_ISOLATED, _GOVERNORS, f"{_CPUS}/vulnerabilities/*")
_SCRIPT = f"sh -c 'grep -sH . {' '.join(_READ)}'"  # whatever the user's own shell is


def read_remote_kernel(uri: str) -> dict[str, object]:
    """Empty without SSH, or where the login may only reach libvirt."""
    if not (ssh := ssh_command(uri)):
        return {}
    try:
        output = subprocess.run(
            [*ssh, _SCRIPT],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=_SECONDS,
            check=False,
        ).stdout
    except (OSError, subprocess.TimeoutExpired):
        return {}
    lines = {path: one_line(line) for path, line in re.findall(r"(?m)^(/[^:\s]+):(.*)", output)}
    if _FILES["kernel"] not in lines:
        return {}
    governors = {line for path, line in lines.items() if path.endswith("/scaling_governor")}
    return {name: lines.get(path) for name, path in _FILES.items()} | {
        "governor": ",".join(sorted(governors)) or None,
        "isolated": sorted(parse_cpu_list(",".join(lines.get(path, "") for path in _ISOLATED))),
        "vulnerabilities": {
            path.rpartition("/")[2]: line
            for path, line in lines.items()
            if "/vulnerabilities/" in path
        },
    }
