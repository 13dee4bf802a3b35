"""One transient libvirt domain, from its start to its end."""

import contextlib
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import libvirt

from twinbench.agent.frames import CHANNEL_NAME
from twinbench.machines.agent_client import AgentClient
from twinbench.machines.libvirt.connection import explained
from twinbench.machines.libvirt.domain_events import DomainEvents
from twinbench.machines.libvirt.domain_xml import DomainSpec, domain_xml
from twinbench.machines.libvirt.streams import Stream
from twinbench.machines.libvirt.vcpu_threads import find_vcpu_threads, read_waits

_XEN_HINT = "Xen's reasons are at the end of /var/log/libvirt/libxl/libxl-driver.log."


class Domain:
    """It begins paused. All that it creates is undone by `cleanup`."""

    def __init__(
        self,
        connection: libvirt.virConnect,
        machine: DomainSpec,
        agent: AgentClient,
        cleanup: contextlib.ExitStack,
    ) -> None:
        self._connection, self._agent = connection, agent
        self._paused = True  # so that no byte is lost before both streams are open
        flags = libvirt.VIR_DOMAIN_START_PAUSED
        if not machine.on_xen:
            flags |= libvirt.VIR_DOMAIN_START_AUTODESTROY
        hint = _XEN_HINT if machine.on_xen else "Run `twinbench doctor`."
        with explained(f"start the {machine.virt} guest {machine.name}", hint):
            self._domain = connection.createXML(domain_xml(machine), flags)
            cleanup.callback(self._destroy)
            self._events = DomainEvents(connection, self._domain, agent.on_end)
            cleanup.callback(self._events.close)
            agent.find_cause = lambda: self._events.find(should_run=not self._paused)
            serial = connection.newStream(libvirt.VIR_STREAM_NONBLOCK)
            self._domain.openConsole(None, serial)
            if machine.on_xen:  # Xen's driver has no channels: the agent shares the console
                channel = serial
            else:
                cleanup.callback(Stream(serial, agent.console.add, lambda: None).close)
                channel = connection.newStream(libvirt.VIR_STREAM_NONBLOCK)
                self._domain.openChannel(CHANNEL_NAME, channel)
            stream = Stream(channel, agent.on_data, self._events.on_stream_end)
            cleanup.callback(stream.close)
            agent.attach(stream.send)

    def set_paused(self, paused: bool) -> None:
        if paused == self._paused:
            return
        try:
            with self._events.within_reason():
                self._domain.suspend() if paused else self._domain.resume()
        except libvirt.libvirtError as error:
            raise self._agent.failure(f"is gone ({error})", "stopped") from error
        self._paused = paused

    def pin(self, vcpus: Sequence[Sequence[int]]) -> None:
        """Each vCPU to its host CPUs."""
        with explained("pin the guest's CPUs"):
            count = self._connection.getCPUMap()[0]
            for vcpu, host_cpus in enumerate(vcpus):
                self._domain.pinVcpu(vcpu, tuple(cpu in host_cpus for cpu in range(count)))

    def read_waits(self) -> list[float]:
        """The seconds that each vCPU has been ready to run while the host ran something else."""
        if self._threads:
            return read_waits(self._threads)
        stats = self._read_stats(libvirt.VIR_DOMAIN_STATS_VCPU)
        return [value / 1e9 for name, value in stats.items() if name.endswith(".delay")]

    def read_exits(self) -> float | None:
        """libvirt passes KVM's statistics on from 8.9, with QEMU 7.1."""
        stats = self._read_stats(libvirt.VIR_DOMAIN_STATS_VCPU)
        exits = [value for name, value in stats.items() if name.endswith(".exits.sum")]
        return sum(exits) if exits else None

    def read_busy(self, vcpu: int) -> list[float]:
        """Its seconds at work, less those in which KVM only polled for some. Empty if unknown."""
        stats, start = self._read_stats(libvirt.VIR_DOMAIN_STATS_VCPU), f"vcpu.{vcpu}."
        polls = (stats.get(f"{start}halt_poll_{end}_ns.sum", 0) for end in ("success", "fail"))
        return [(stats[f"{start}time"] - sum(polls)) / 1e9] if f"{start}time" in stats else []

    def read_cpu(self) -> float | None:
        """By its control group, which holds vhost's threads too. Xen and a user's QEMU lack one."""
        nanoseconds = self._read_stats(libvirt.VIR_DOMAIN_STATS_CPU_TOTAL).get("cpu.time")
        with contextlib.suppress(libvirt.libvirtError):  # it is gone, which its agent will report
            return float(nanoseconds or self._domain.info()[4]) / 1e9
        return None

    @cached_property
    def _threads(self) -> list[Path]:
        return find_vcpu_threads(self._domain.UUIDString())

    def _read_stats(self, kind: int) -> dict[str, int]:
        try:
            [(_, stats)] = self._connection.domainListGetStats(
                [self._domain],
                kind,
                libvirt.VIR_CONNECT_GET_ALL_DOMAINS_STATS_NOWAIT,
            )
        except (libvirt.libvirtError, ValueError):  # it is gone, which its agent will report
            return {}
        return dict(stats)

    def _destroy(self) -> None:
        with contextlib.suppress(libvirt.libvirtError):  # gone already, or left to the sweep
            self._domain.destroy()
