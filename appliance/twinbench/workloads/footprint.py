"""A footprint's file, as the recorder writes it, and the few phases that a guest plays of it."""

import json
import statistics
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, Field, ValidationError

from twinbench.decoding import decode
from twinbench.plan.schema import Mistake, join_key
from twinbench.plan.units import format_size, quoted
from twinbench.recorder import COUNTS, FORMAT, LEVELS

MAX_BYTES = 32 << 20
MOST_PHASES = 12
HOW_TO_RECORD = "Make one with `twinbench record --pid N`."

_MOST_PARTS = 10_000  # texts, lists and objects, of which another JSON file may have millions
_FEW_TICKS = 0.5  # seconds of CPU, which Linux reports in steps of 0.01
_LEAST_KEPT = 0.1  # of the recorded CPU, once the cost of counting is taken off
_FEW_SAMPLES = 400  # with which a kind that makes half of the calls is known to a tenth
_FEW_OWN_TICKS, _SHORT_LIFE = 100, 0.1  # the second in seconds of CPU for each process
_NETWORK = ("network_received", "network_sent", "network_packets")
_SERIES_OF = {"receive": "network_received", "send": "network_sent"}
_HEADERS = 28  # bytes of IP and UDP, which the network's series include
_LARGEST_DATAGRAM, _USUAL_DATAGRAM = 1472, 256

Amount = Annotated[float, Field(ge=0, le=1e16, strict=True, allow_inf_nan=False)]


class Kind(BaseModel):
    calls: Amount = 0
    returned: Amount = 0  # in all: bytes, a batch's datagrams, or a poll's ready descriptors


class Calls(BaseModel):
    samples: Amount = 0
    kinds: dict[str, Kind]
    started: dict[str, Amount] = {}
    ticks: dict[str, Amount] = {}  # of the recorder's own timer, in "user" and "kernel" mode


class Footprint(BaseModel):
    format: Literal[1, 2]
    kind: Literal["footprint"]
    counting_cost: Amount = 0
    calls: Calls | None = None
    series: dict[str, Annotated[list[Amount], Field(fail_fast=True)] | None]

    def total(self, name: str) -> float:
        return sum(self.series.get(name) or ())

    @property
    def cpu(self) -> float:
        return self.total("user_cpu") + self.total("system_cpu")

    @property
    def uses_network(self) -> bool:
        kinds = (self.calls or self._guess_calls()).kinds
        return any(kinds[name].returned for name in kinds if name.startswith(("tcp_", "udp_")))

    def cautions(self) -> list[str]:
        """Each continues a sentence that starts with the file's name."""
        lacking = [name for name in (*COUNTS, *LEVELS) if self.series.get(name) is None]
        found = []
        if "system_calls" in lacking:
            lacking.remove("system_calls")
            found.append(
                "has no count of system calls, so only its reads and writes are played, and the "
                "cost may be far too low. Record as root, with tracefs mounted."
            )
        elif not self.calls and self.total("system_calls"):
            fix = (
                "again, with this twinbench's recorder"
                if self.format == 1
                else "as root, on x86-64"
            )
            found.append(
                "does not say which kinds of system call were made, so the replay guesses them "
                f"from its reads, writes and packets, and starts no process. Record {fix}."
            )
        if self.calls:
            found += self._doubt_kinds(self.calls)
            lacking = [name for name in lacking if name not in _NETWORK]  # its calls tell
        if lacking:
            found.append(f"lacks {', '.join(lacking)}, so the replay leaves that out.")
        if self.cpu < _FEW_TICKS:
            found.append(f"holds only {self.cpu:.2g} s of CPU, which is coarse. Record for longer.")
        return found

    def for_guest(self) -> bytes:
        seconds = self.series["seconds"] or []
        count = min(len(seconds), MOST_PHASES)
        edges = [len(seconds) * number // count for number in range(count + 1)]
        calls = self.calls or self._guess_calls()
        content = {
            "interval": statistics.median(seconds),
            "processes": statistics.median_high(self.series.get("processes") or [1]),
            "phases": [self._phase(slice(*edges[at : at + 2])) for at in range(count)],
            **calls.model_dump(include={"kinds", "started"}),
            "datagram_sizes": {
                way: self._size_datagrams(calls, way) or _USUAL_DATAGRAM for way in _SERIES_OF
            },
        }
        return json.dumps(content).encode()

    def _doubt_kinds(self, calls: Calls) -> list[str]:
        found = []
        if calls.samples < min(_FEW_SAMPLES, self.total("system_calls") / 2):
            found.append(
                f"has only {calls.samples:.0f} samples of its system calls, so their kinds are "
                "rough. Record for longer."
            )
        batched = (way for way in _SERIES_OF if f"udp_{way}_batch" in calls.kinds)
        if not all(self._size_datagrams(calls, way) for way in batched):
            found.append(
                f"lacks the size of datagrams that went in batches, so they get {_USUAL_DATAGRAM} "
                "bytes. Record with --all-network."
            )
        return found

    def _size_datagrams(self, calls: Calls, way: str) -> float | None:
        """A batch returns no size. The namespace's traffic gives it, or else the single ones."""
        single, batch, stream = (
            calls.kinds.get(name, Kind())
            for name in (f"udp_{way}", f"udp_{way}_batch", f"tcp_{way}")
        )
        traffic = self.total(_SERIES_OF[way]) - stream.returned
        if batch.returned and traffic > 0:
            size = traffic / (single.calls + batch.returned) - _HEADERS
            return min(max(size, 1), _LARGEST_DATAGRAM)
        return single.returned / single.calls if single.calls else None

    def _guess_calls(self) -> Calls:
        """From the series alone: packets take their calls first, then reads and writes."""
        left = self.total("system_calls") or self.total("io_calls")
        messages = max(min(self.total("network_packets"), left), 2)
        sizes = {way: 2 * self.total(name) / messages for way, name in _SERIES_OF.items()}
        protocol = "tcp" if max(sizes.values()) > _LARGEST_DATAGRAM + _HEADERS else "udp"
        kinds = {
            f"{protocol}_{way}": _half(messages, messages * max(size - _HEADERS, 1))
            for way, size in sizes.items()
            if size
        }
        left -= sum(kind.calls for kind in kinds.values())
        on_disk = {"file_read": self.total("disk_read"), "file_write": self.total("disk_written")}
        copies = min(self.total("io_calls"), max(left, 0))
        cached = max(self.total("io_bytes") - sum(on_disk.values()), 0)
        kinds |= {name: _half(copies, cached + 2 * size) for name, size in on_disk.items()}
        return Calls(kinds=kinds)

    def _find_kernel_share(self) -> float | None:
        """Where processes are short-lived, since Linux books their kernel time as user time."""
        if not self.calls or self.calls.started.get("processes", 0) * _SHORT_LIFE < self.cpu:
            return None
        ticks = sum(self.calls.ticks.values())
        return self.calls.ticks.get("kernel", 0) / ticks if ticks >= _FEW_OWN_TICKS else None

    def _phase(self, samples: slice) -> dict[str, float]:
        rows = {name: row[samples] for name, row in self.series.items() if row}
        phase = {name: sum(rows.get(name, ())) for name in ("seconds", *COUNTS)}
        # A process that has ended has no pages left to count, so the level before stands in.
        earlier = filter(None, reversed((self.series.get("working_set") or [])[: samples.start]))
        phase["working_set"] = max(rows.get("working_set", [0])) or next(earlier, 0)
        cpu = phase["user_cpu"] + phase["system_cpu"]
        if (share := self._find_kernel_share()) is not None:
            phase["system_cpu"] = cpu * share
        counting = min(phase["system_calls"] * self.counting_cost, cpu * (1 - _LEAST_KEPT))
        phase["cpu"] = cpu - counting
        phase["system_cpu"] = max(phase["system_cpu"] - counting, 0)
        phase["user_cpu"] = phase["cpu"] - phase["system_cpu"]
        if "system_calls" not in rows:
            phase["system_calls"] = phase["io_calls"]
        return phase


def _half(calls: float, returned: float) -> Kind:
    return Kind.model_construct(calls=calls / 2, returned=returned / 2)


def read_footprint(written: str, folder: Path) -> Footprint:
    """Raises Mistake."""
    name = quoted(written)
    document = _parse(_read(written, folder), name)
    if not isinstance(document, dict) or document.get("kind") != "footprint":
        raise Mistake(f"{name} is not a footprint", HOW_TO_RECORD)
    if isinstance(version := document.get("format"), int) and version > FORMAT:
        hint = "Upgrade twinbench, or record with this one's `twinbench record --script`."
        raise Mistake(f"{name} has the newer format {version}", hint)
    try:
        footprint = Footprint.model_validate(document)
    except ValidationError as error:
        first = error.errors()[0]
        problem = f"{name} is damaged at {join_key(*first['loc'])}: {first['msg'].lower()}"
        raise Mistake(problem, HOW_TO_RECORD) from None
    seconds = footprint.series.get("seconds")
    lengths = {len(row) for row in footprint.series.values() if row is not None}
    if not seconds or min(seconds) < 1e-6 or len(lengths) > 1:
        raise Mistake(f"{name} is damaged: its series do not match its seconds", HOW_TO_RECORD)
    if footprint.cpu < 1e-4:
        raise Mistake(f"{name} holds no CPU time", "Record the process while it is at work.")
    return footprint


def _parse(text: str, name: str) -> object:
    """Text around the object is passed over: `record --json` may be copied from a terminal."""
    if not text or text.isspace():
        raise Mistake(f"{name} is empty", HOW_TO_RECORD)
    if sum(map(text.count, '{["')) > _MOST_PARTS:
        raise Mistake(f"{name} is not a footprint", HOW_TO_RECORD)
    try:
        document, end = json.JSONDecoder().raw_decode(text, max(text.find("{"), 0))
    except (ValueError, RecursionError) as error:
        place = ""
        if isinstance(error, json.JSONDecodeError):
            place = f" (at line {error.lineno}, column {error.colno})"
        raise Mistake(f"{name} is not JSON, or is cut short{place}", HOW_TO_RECORD) from None
    if text.find('"footprint"', end) >= 0:
        raise Mistake(f"{name} holds more than one footprint", "Give each a file of its own.")
    return document


def _read(written: str, folder: Path) -> str:
    if not written:
        hint = (
            f"{HOW_TO_RECORD} Then run `twinbench replay FILE`, or give a plan's workload "
            'footprint = "FILE".'
        )
        raise Mistake("there is no footprint to replay", hint)
    try:
        file = folder / Path(written).expanduser()
        if not file.is_file():
            raise Mistake(f"{file} is no file", f"Check the path. {HOW_TO_RECORD}")
        with file.open("rb") as stream:
            content = stream.read(MAX_BYTES + 1)
    except (OSError, RuntimeError) as error:  # RuntimeError: an unknown ~user
        raise Mistake(f"cannot read {quoted(written)}: {error}", "Check the file.") from None
    if len(content) > MAX_BYTES:
        hint = "Check that this is the right file, or record with a longer --interval."
        raise Mistake(f"{quoted(written)} is larger than {format_size(MAX_BYTES)}", hint)
    return decode(content)
