"""One request at a time: {"id", "op", "args"} gets {"id", "result"} or {"id", "error"}."""

from __future__ import annotations

import os
from typing import Any, Callable

from . import commands, counters, network, observe, storage, sysctl, tunables, xen
from .container_trial import ContainerTrial
from .frames import Decoder, Message, encode
from .groups import GROUPS
from .load import LoadWatch
from .perf import HardwareCounters, SystemCallCounter
from .sampling import Sampler
from .services import Services
from .system import RequestError, write_all


def serve(reader: int, writer: int) -> None:
    """Until the controller goes away."""
    GROUPS.open()
    services, system_calls = Services(), SystemCallCounter()
    sampler, hardware = Sampler(), HardwareCounters()
    contained = ContainerTrial()
    load = LoadWatch(GROUPS.list_threads)
    operations: dict[str, Callable[..., Any]] = {
        "observe": observe.observe,
        "read_parameters": observe.read_parameters,
        "find_missing": commands.find_missing,
        "set_addresses": network.set_addresses,
        "read_counters": counters.read_counters,
        "start_counting": system_calls.start,
        "stop_counting": system_calls.stop,
        "start_sampling": sampler.start,
        "stop_sampling": sampler.stop,
        "start_hardware_counters": hardware.start,
        "stop_hardware_counters": hardware.stop,
        "describe_kernel": tunables.describe_kernel,
        "start_watching": load.start,
        "stop_watching": load.stop,
        "set_hash_key": network.set_hash_key,
        "set_sysctls": sysctl.set_sysctls,
        "mount_disk": storage.mount_disk,
        "run": commands.run,
        "end_kept": commands.end_kept,
        "start_container": contained.start,
        "run_in_container": contained.run,
        "end_container": contained.end,
        "observe_runtime": contained.observe,
        "start_service": services.start,
        "check_service": services.check,
        "stop_service": services.stop,
        "observe_xen": xen.observe_xen,
        "start_domain": xen.start_domain,
    }
    decoder = Decoder()
    answered, reply = 0, encode({"id": 0, "result": {}})  # the greeting
    write_all(writer, reply)
    try:
        for data in iter(lambda: os.read(reader, 65536), b""):
            for request in decoder.feed(data).messages:
                if request["op"] == "relay":
                    xen.relay(reader, writer)
                    return
                # A request comes twice when its reply was damaged, and must not run twice.
                if request["id"] != answered:
                    answered, reply = request["id"], encode(_answer(operations, request))
                write_all(writer, reply)
    finally:
        contained.end()
        services.stop_all()


def _answer(operations: dict[str, Callable[..., Any]], request: Message) -> Message:
    if request["op"] not in operations:
        return {"id": request["id"], "error": f"the agent has no operation {request['op']}"}
    try:
        return {"id": request["id"], "result": operations[request["op"]](**request["args"])}
    except (RequestError, OSError) as error:
        return {"id": request["id"], "error": str(error)}
    except (KeyError, TypeError, ValueError) as error:  # the guest would die with its agent
        return {"id": request["id"], "error": f"{request['op']} failed: {error!r}"}
