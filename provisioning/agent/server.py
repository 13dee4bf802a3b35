"""One request at a time: {"id", "op", "args"} gets {"id", "result"} or {"id", "error"}."""

from __future__ import annotations

import contextlib
import functools
import importlib
import os
from typing import Any, Callable

from .frames import Decoder, Message, encode
from .groups import GROUPS
from .system import RequestError, write_all

# Each one's module, any class that keeps its state, and its function. A module is loaded when it
# is first needed: under emulation, loading them all would take a tenth of a boot.
OPERATIONS = {
    "observe": "observe.observe",
    "read_parameters": "observe.read_parameters",
    "find_missing": "commands.find_missing",
    "set_addresses": "network.set_addresses",
    "read_counters": "counters.read_counters",
    "start_counting": "perf.SystemCallCounter.start",
    "stop_counting": "perf.SystemCallCounter.stop",
    "start_sampling": "sampling.Sampler.start",
    "stop_sampling": "sampling.Sampler.stop",
    "start_hardware_counters": "perf.HardwareCounters.start",
    "stop_hardware_counters": "perf.HardwareCounters.stop",
    "describe_kernel": "tunables.describe_kernel",
    "start_watching": "load.LoadWatch.start",
    "stop_watching": "load.LoadWatch.stop",
    "set_hash_key": "network.set_hash_key",
    "set_sysctls": "sysctl.set_sysctls",
    "mount_disk": "storage.mount_disk",
    "run": "commands.run",
    "end_kept": "commands.end_kept",
    "start_container": "container_trial.ContainerTrial.start",
    "run_in_container": "container_trial.ContainerTrial.run",
    "end_container": "container_trial.ContainerTrial.end",
    "observe_runtime": "container_trial.ContainerTrial.observe",
    "start_service": "services.Services.start",
    "check_service": "services.Services.check",
    "stop_service": "services.Services.stop",
    "observe_xen": "xen.observe_xen",
    "start_domain": "xen.start_domain",
}
_AT_THE_END = contextlib.ExitStack()


def serve(reader: int, writer: int) -> None:
    """Until the controller goes away."""
    GROUPS.open()
    decoder = Decoder()
    answered, reply = 0, encode({"id": 0, "result": {}})  # the greeting
    write_all(writer, reply)
    with _AT_THE_END:
        for data in iter(lambda: os.read(reader, 65536), b""):
            for request in decoder.feed(data).messages:
                if request["op"] == "relay":
                    find_function("xen.relay")(reader, writer)
                    return
                # A request comes twice when its reply was damaged, and must not run twice.
                if request["id"] != answered:
                    answered, reply = request["id"], encode(_answer(request))
                write_all(writer, reply)


def find_function(name: str) -> Callable[..., Any]:
    owner, _, function = name.rpartition(".")
    found: Callable[..., Any] = getattr(_load(owner), function)
    return found


@functools.lru_cache(maxsize=None)
def _load(name: str) -> object:
    module, _, kind = name.partition(".")
    found = importlib.import_module(f".{module}", __package__)
    owner = getattr(found, kind)() if kind else found
    if hasattr(owner, "close"):
        _AT_THE_END.callback(owner.close)
    return owner


def _answer(request: Message) -> Message:
    if request["op"] not in OPERATIONS:
        return {"id": request["id"], "error": f"the agent has no operation {request['op']}"}
    try:
        function = find_function(OPERATIONS[request["op"]])
        return {"id": request["id"], "result": function(**request["args"])}
    except (RequestError, OSError) as error:
        return {"id": request["id"], "error": str(error)}
    except (KeyError, TypeError, ValueError) as error:  # the guest would die with its agent
        return {"id": request["id"], "error": f"{request['op']} failed: {error!r}"}
