"""Which function and which part of the kernel a sampled stack is charged to."""

import re
from functools import lru_cache
from typing import NamedTuple

from twinbench.agent.stacks import AFTER_FAULT, AFTER_SYSTEM_CALL, FAULT_ENTRY, USER_CODE

ENTRY, USER, OTHER = "kernel entry and exit", "user code", "the rest of the kernel"

_ENTERS = re.compile(
    r"do_(fast_)?syscall_|do_int80_|entry_SYS|syscall_(enter|exit|return)_|exit_to_user_mode"
    rf"|x64_sys_call|irqentry_|(asm_)?exc_page_fault|{FAULT_ENTRY}|clear_bhb_loop"
)
# By a function's name, less its leading underscores. Helpers, such as those that copy, allocate
# and lock, match none, and so count for their nearest caller that does.
_SUBSYSTEMS = {
    "mitigations' thunks": r"x86_(indirect_\w*thunk|return_thunk)"
    r"|(srso|retbleed|its)_\w*(ret|thunk)",
    "tracing": r"perf_|trace_|ftrace_|bpf_trace|kprobe|traceiter_",
    "security checks": r"security_|apparmor_|aa_|selinux_|avc_|tomoyo_|audit_|seccomp_|ima_"
    r"|secure_computing|bpf_lsm_",
    "scheduler": r"schedule|sched_|try_to_wake_up|wake_up|ttwu_|(de|en)queue_(task|entit)|pick_"
    r"|finish_task_switch|switch_(to|mm|fpu)|select_(task_rq|idle)|update_(curr|load|rq)|psi_"
    r"|load_balance|newidle_|cond_resched|do_idle|(x64_sys|do)_sched_",
    "futexes": r"(x64_sys_|do_)?futex",
    "polling": r"ep_|(x64_sys_|do_)(epoll|p?poll|p?select|sys_poll)|core_sys_select|eventfd_",
    "pipes": r"(anon_)?pipe_",
    "io_uring": r"io_(uring|submit_sqes|issue|req|wq)|(x64|do)_sys_io_uring",
    "network": r"(tcp|udp|ip|inet|icmp)(6|v6)?_|sock_|sk_|skb_|net_[rt]x|netif_|napi_|nf_|nft_"
    r"|dev_(queue|hard)|neigh_|fib_|unix_|br_|ovs_|tun_|veth_|virtnet_|xennet_|e1000|start_xmit"
    r"|process_backlog|(x64_)?sys_(send|recv|accept|connect|socket|[gs]etsockopt)",
    "block devices": r"blk_|blkdev_|bio_|submit_bio|virtblk_|virtio_queue_rq|blkif_|nvme_|scsi_"
    r"|ata_|dm_|iomap_dio",
    "memory management": r"handle_(mm|pte)_fault|do_(anonymous_page|fault|wp_page|huge_|swap_page)"
    r"|(x64_sys_|do_|vm_|do_vmi_)(mmap|munmap|mprotect|mremap|madvise|brk)|mmap_region|vma_|zap_"
    r"|unmap_|flush_tlb|(dup|exit)_mmap|copy_(page_range|pte_range|p4d_range)|filemap_map_pages"
    r"|kswapd|shrink_|compact_|kcompactd|khugepaged|try_to_free_|lock_vma_|lock_mm_",
    "file systems": r"vfs_|ksys_(read|write|pread|pwrite)|ext4_|jbd2_|xfs_|btrfs_|shmem_|proc_|ovl_"
    r"|filemap_|generic_(file|perform)|path_|link_path_walk|do_sys_open|filename_|fput|wb_"
    r"|(x64|do)_sys_(read|write|open|close|new\w*stat|statx|lseek|getdents|fcntl|f\w*sync|unlink)",
    "processes and signals": r"kernel_clone|copy_process|do_exit|do_execve|bprm_|load_elf|do_wait"
    r"|kernel_wait|(get|send|do_send|arch_do)_sig|task_pid_|(x64|do)_sys_(getp?pid|rt_sig|kill)",
    "timers and clocks": r"hrtimer_|tick_|posix_|run_timer|(x64_sys|do)_(clock_|nanosleep|timer)",
    "RCU": r"rcu_(core|do_batch|gp_)",
    "interrupts": r"handle_softirqs|do_softirq|(asm_)?(common_interrupt|sysvec_)|smp_call_function",
}
_PATTERNS = {name: re.compile(pattern) for name, pattern in _SUBSYSTEMS.items()}


class Charge(NamedTuple):
    program: str
    subsystem: str
    function: str
    frames: tuple[str, ...]  # from the outermost, ending in what is charged


@lru_cache(maxsize=1 << 16)
def charge(stack: str) -> Charge:
    program, *frames = stack.split(";")
    last = frames[-1]
    if last == USER_CODE:
        return Charge(program, USER, f"{USER} of {program}", (USER,))
    if last in (AFTER_SYSTEM_CALL, AFTER_FAULT) or _ENTERS.match(last):
        return Charge(program, ENTRY, ENTRY, (ENTRY, last))
    subsystem = next(filter(None, map(_find_subsystem, reversed(frames))), OTHER)
    return Charge(program, subsystem, last, tuple(frames))


@lru_cache(maxsize=1 << 14)
def _find_subsystem(function: str) -> str | None:
    plain = function.lstrip("_")
    return next((name for name, pattern in _PATTERNS.items() if pattern.match(plain)), None)
