"""How two arms' kernels are set differently, with the likely causes of a change first."""

import math
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from twinbench.analysis.result import Result
from twinbench.model.attachments import ArmSettings
from twinbench.plan.model import Comparison

ABSENT = "absent"

# In the order of how often they move a benchmark. A name belongs to the first that it matches.
_TOPICS = {
    "debugging": r"CONFIG_(KASAN|KCSAN|KMSAN|UBSAN|KCOV|LOCKDEP|PROVE_LOCKING|LOCK_STAT|KFENCE"
    r"|DEBUG_(LIST|VM|PREEMPT|PAGEALLOC|SPINLOCK|MUTEXES|KMEMLEAK|OBJECTS|ATOMIC_SLEEP)"
    r"|SLUB_DEBUG_ON|PAGE_POISONING|PAGE_OWNER)$",
    "preemption": r"CONFIG_PREEMPT(_(NONE|VOLUNTARY|LAZY|DYNAMIC|RT))?$|sched/preempt",
    "timer tick": r"CONFIG_(HZ|NO_HZ_(FULL|IDLE)|HZ_PERIODIC|VIRT_CPU_ACCOUNTING_GEN)$",
    "clock source": r".*current_clocksource",
    "huge pages": r"CONFIG_TRANSPARENT_HUGEPAGE(_(ALWAYS|MADVISE))?$|vm\.nr_hugepages$"
    r"|.*transparent_hugepage/(?!hugepages-)",
    "mitigations": r"CONFIG_(MITIGATION_\w+|PAGE_TABLE_ISOLATION|RETPOLINE|RETHUNK|SLS"
    r"|CPU_MITIGATIONS|X86_KERNEL_IBT|CFI(_CLANG)?)$",
    "I/O scheduler": r"block/|CONFIG_BLK_WBT_MQ$",
    "scheduler": r"sched/|kernel\.(sched_|numa_balancing$)"
    r"|CONFIG_(SCHED_(AUTOGROUP|CORE|CLASS_EXT|CLUSTER)|PSI(_DEFAULT_DISABLED)?|IRQ_TIME_ACCOUNTING)$",
    "idling": r".*(cpuidle|cpufreq|smt)/",
    "hardening": r"CONFIG_(INIT_ON_\w+|INIT_STACK_ALL\w+|HARDENED_USERCOPY|FORTIFY_SOURCE"
    r"|RANDOMIZE_KSTACK_OFFSET_DEFAULT|RANDOM_KMALLOC_CACHES|SLAB_FREELIST_\w+|ZERO_CALL_USED_REGS"
    r"|STACKPROTECTOR\w*|LIST_HARDENED|GCC_PLUGIN_STACKLEAK|AUDITSYSCALL|LSM)$"
    r"|net\.core\.bpf_jit_",
    "memory": r"vm\.(dirty_|swappiness|zone_reclaim|watermark_|compaction_|overcommit_)|kernel/mm/"
    r"|.*zswap|CONFIG_(LRU_GEN_ENABLED|PER_VMA_LOCK|MEMCG|SLAB|SLUB(_TINY)?)$",
    "network": r"net\.core\.(somaxconn|busy_|[rw]mem_|default_qdisc|netdev_)"
    r"|net\.ipv4\.tcp_(congestion_control|[rw]mem|autocorking|slow_start)",
    "compiler": r"CONFIG_(CC_VERSION_TEXT|CC_OPTIMIZE_FOR_SIZE|LTO_CLANG\w*|FRAME_POINTER)$",
}
_PATTERNS = {topic: re.compile(pattern) for topic, pattern in _TOPICS.items()}
_RANKS: dict[str | None, int] = {topic: rank for rank, topic in enumerate((*_TOPICS, None))}


class Tunable(NamedTuple):
    name: str
    source: str  # config, sysctl or sysfs
    control: str
    arm: str
    topic: str | None
    is_likely: bool


def find_tunables(result: Result) -> dict[Comparison, list[Tunable]]:
    """For each comparison whose arms have both been read."""
    found, settings, hide = {}, result.records.settings, result.hider.hide_in_setting_value
    stored = result.hider.stored.plan.comparisons
    for pair, own in zip(result.spec.plan.comparisons, stored, strict=True):
        if own.control in settings and own.arm in settings:
            named = {each.what for each in result.differences.get(pair, ())}  # the plan's sysctls
            differing = _compare(settings[own.control], settings[own.arm], "kernel" not in named)
            found[pair] = sorted(
                (
                    each._replace(control=hide(each.control), arm=hide(each.arm))
                    for each in differing
                    if each.name not in named
                ),
                key=lambda x: (not x.is_likely, _RANKS[x.topic], ABSENT in x, x.name),
            )
    return found


def _compare(control: ArmSettings, arm: ArmSettings, same_release: bool) -> Iterator[Tunable]:
    """What only one release has may merely have been renamed, or have become the rule."""
    sources = {
        "sysfs": (control.tunables, arm.tunables),
        "sysctl": (control.sysctls, arm.sysctls),
        "config": (
            _as_named_in(arm.config, control.config),
            _as_named_in(control.config, arm.config),
        ),
    }
    for source, (ours, theirs) in sources.items():
        for name in ours | theirs if ours and theirs else ():
            values = ours.get(name, ABSENT), theirs.get(name, ABSENT)
            if values[0] != values[1] and not _is_alike(name, *values):
                topic = next((x for x, each in _PATTERNS.items() if each.match(name)), None)
                is_plain = ABSENT not in values or (same_release and source != "config")
                yield Tunable(name, source, *values, topic, bool(topic) and is_plain)


def _is_alike(name: str, ours: str, theirs: str) -> bool:
    """TCP's largest buffers are a share of the free memory, which no two boots have alike."""
    numbers = [re.fullmatch(r"(\d+ \d+) (\d{1,18})", value) for value in (ours, theirs)]
    if name in ("net.ipv4.tcp_rmem", "net.ipv4.tcp_wmem") and numbers[0] and numbers[1]:
        (first, most), (second, other) = numbers[0].groups(), numbers[1].groups()
        return first == second and math.isclose(int(most), int(other), rel_tol=0.1)
    return name.startswith("CONFIG_") and {ours, theirs} == {"n", ABSENT}


def _as_named_in(other: Mapping[str, str], config: Mapping[str, str]) -> dict[str, str]:
    """Linux 6.9 gave the mitigations' options a common prefix."""

    def rename(name: str) -> str:
        later = re.sub("^CONFIG_(CPU_)?", "CONFIG_MITIGATION_", name)
        return later if later in other and name not in other else name

    return {rename(name): value for name, value in config.items()}
