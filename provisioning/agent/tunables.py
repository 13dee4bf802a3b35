"""The settings of the running kernel that nobody asked for, but that may set two arms apart."""

from __future__ import annotations

import gzip
import os
import re
from pathlib import Path

from .frames import Message
from .system import read_text

# Counts, identities, keys and what is worked out from the memory's size differ in every boot.
_NO_SETTING = re.compile(
    r"(fs/(aio-nr|dentry-state|file-nr|inode-|quota/|binfmt_misc/|file-max|.*/max_user_)"
    r"|kernel/(random/|pty/nr|ns_last_pid|hostname|domainname|osrelease|version|tainted|threads-max"
    r"|keys/|sched_domain/|perf_event_max_sample_rate|.*_count$|.*next_id)"
    r"|net/(netfilter/.*_count|ipv./(conf|neigh)/(?!default/)|.*/(tcp|udp)_mem$|core/netdev_rss"
    r"|ipv4/tcp_(fastopen_key|max_syn_backlog|max_orphans|max_tw_buckets)|.*secret"
    r"|ipv4/inet_peer_threshold)"
    r"|vm/(stat_refresh|.*_kbytes|nr_hugepages_mempolicy)|user/|dev/)"
)
_SYSFS = (
    "kernel/mm/transparent_hugepage/*enabled",
    "kernel/mm/transparent_hugepage/defrag",
    "kernel/mm/transparent_hugepage/hugepages-*/enabled",
    "kernel/mm/transparent_hugepage/khugepaged/defrag",
    "kernel/mm/ksm/run",
    "kernel/mm/lru_gen/enabled",
    "devices/system/clocksource/clocksource0/current_clocksource",
    "devices/system/cpu/cpuidle/current_driver",
    "devices/system/cpu/cpuidle/current_governor_ro",
    "devices/system/cpu/cpu0/cpufreq/scaling_governor",
    "devices/system/cpu/smt/active",
    "module/zswap/parameters/enabled",
)
_OF_DISKS = ("scheduler", "read_ahead_kb", "nr_requests", "max_sectors_kb", "write_cache")
_OF_SCHEDULER = ("preempt", "features", "*_ns", "nr_migrate")


def describe_kernel(with_config: bool) -> Message:
    config = _read_config() if with_config else ""
    return {"sysctls": _read_sysctls(), "tunables": _read_tunables(), "config": config}


def _read_sysctls() -> dict[str, str]:
    """Those that can be both read and set."""
    found = {}
    for folder, below, names in os.walk("/proc/sys"):
        below[:] = [
            x for x in below if not _NO_SETTING.match(f"{folder}/{x}/"[len("/proc/sys/") :])
        ]
        for path in (f"{folder}/{name}" for name in names):
            name = path[len("/proc/sys/") :]
            if not _NO_SETTING.match(name) and os.access(path, os.R_OK | os.W_OK):
                found[name.replace("/", ".")] = " ".join(read_text(path).split())[:200]
    return found


def _read_tunables() -> dict[str, str]:
    sysfs, direct = Path("/sys"), Path("/var/tmp/twinbench-direct")  # of storage trials
    device = (direct if direct.exists() else Path("/")).stat().st_dev
    files = {str(x.relative_to(sysfs)): x for each in _SYSFS for x in sysfs.glob(each)}
    # Its name depends on its driver. A partition's queue is its disk's.
    disk = Path(f"/sys/dev/block/{os.major(device)}:{os.minor(device)}").resolve()
    for name in _OF_DISKS:
        for file in (*disk.glob(f"queue/{name}"), *disk.parent.glob(f"queue/{name}")):
            files[f"block/DISK/queue/{name}"] = file
    scheduler = sysfs / "kernel/debug/sched"
    if os.access(scheduler, os.R_OK):
        files.update({f"sched/{x.name}": x for each in _OF_SCHEDULER for x in scheduler.glob(each)})
    found = {name: _chosen(read_text(file)) for name, file in files.items()}
    for word in found.pop("sched/features", "").split():
        is_off = word.startswith("NO_")
        found[f"sched/features/{word[3 * is_off :]}"] = "off" if is_off else "on"
    return {name: value[:200] for name, value in found.items() if value}


def _chosen(text: str) -> str:
    """Of `always [madvise] never`."""
    match = re.search(r"[\[(]([\w+-]+)[\])]", text)
    return match[1] if match else text


def _read_config() -> str:
    packed = Path("/proc/config.gz")
    if packed.exists():
        return gzip.decompress(packed.read_bytes()).decode(errors="replace")
    return read_text("/run/kernel-config") or read_text(f"/boot/config-{os.uname().release}")
