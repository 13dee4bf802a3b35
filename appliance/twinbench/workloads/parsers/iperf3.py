"""iperf3's JSON, whole or streamed. Loss is a metric here: a workload's checks say what is fine."""

import math
from typing import Any

from pydantic import BaseModel

from twinbench.workloads.parsers.documents import Amount, Members, find_documents, read_as
from twinbench.workloads.parsers.parsed import Metrics, Parsed, Unreadable, contradiction, excerpt


class _Sum(BaseModel):
    bits_per_second: Amount
    bytes: Amount | None = None
    seconds: Amount = 0
    retransmits: Amount | None = None
    jitter_ms: Amount | None = None
    packets: Amount | None = None
    lost_packets: int = 0  # negative after duplicates

    @property
    def lost(self) -> float:
        return max(0, min(self.lost_packets, self.packets or 0))


class _End(BaseModel):
    sum: _Sum | None = None  # UDP alone, at the sender's rate
    sum_sent: _Sum | None = None
    sum_received: _Sum | None = None
    sum_bidir_reverse: _Sum | None = None
    sum_sent_bidir_reverse: _Sum | None = None
    sum_received_bidir_reverse: _Sum | None = None

    @property
    def is_bidirectional(self) -> bool:
        return bool(
            self.sum_bidir_reverse or self.sum_sent_bidir_reverse or self.sum_received_bidir_reverse
        )

    @property
    def received(self) -> list[_Sum]:
        """One for each direction. Raises Unreadable."""
        ways = [self.sum_received or _delivered(self.sum)]
        if self.is_bidirectional:
            ways.append(self.sum_received_bidir_reverse or _delivered(self.sum_bidir_reverse))
        return ways


class _Test(BaseModel):
    duration: Amount = 0
    bytes: Amount = 0  # this or `blocks` ends the test in place of `duration`
    blocks: Amount = 0
    reverse: bool = False


class _Start(BaseModel):
    accepted_connection: Any = None  # only in the server's output
    test_start: _Test = _Test()


def parse(text: str) -> Parsed:
    try:
        documents, remarks = find_documents(text, "iperf3", "-J", _with_both_directions)
    except Unreadable as problem:
        return Parsed(problem=str(problem))
    if len(documents) > 1 and _is_idle_server_ending(documents[-1]):
        documents.pop()
    errors = [str(error) for document in documents if (error := _part(document, "error"))]
    errors += [line[8:] for line in remarks if line.startswith(("iperf3: err", "iperf3: interr"))]
    failure = f"iperf3 failed: {excerpt(errors[0])}" if errors else None
    # An excerpt may be the `end` object alone.
    ends = [_part(each, "end") or each for each in documents if _has_totals(each)]
    if len(ends) > 1:
        return Parsed(problem=failure or f"the output holds {len(ends)} runs of iperf3, not one")
    starts = (_part(each, "start") for each in documents)
    try:
        start = read_as(_Start, next(filter(None, starts), {}), "iperf3")
        end = read_as(_End, ends[0] if ends else {}, "iperf3")
        if start.accepted_connection and (start.test_start.reverse or end.is_bidirectional):
            raise Unreadable(
                "this is the output of iperf3's server, which does not know what the client "
                "received; read the client's output"
            )
        return Parsed(_measure(end), failure or _impossibility(start.test_start, end))
    except Unreadable as problem:
        return Parsed(problem=failure or str(problem))


def _with_both_directions(members: Members) -> dict[str, Any]:
    """Older versions print the totals of --bidir's second direction under the first one's keys."""
    found: dict[str, Any] = {}
    for key, value in members:
        if key in found and key in _End.model_fields:
            if f"{key}_bidir_reverse" in found or key.endswith("_bidir_reverse"):
                raise Unreadable(f"iperf3's JSON has '{key}' for more than two directions")
            key += "_bidir_reverse"
        found[key] = value
    return found


def _is_idle_server_ending(document: dict[str, Any]) -> bool:
    """A server that is stopped after its test adds a report of no test."""
    stopped = "the server has terminated" in str(document.get("error"))
    return stopped and not _has_totals(document)


def _impossibility(test: _Test, end: _End) -> str | None:
    if not all(each.bits_per_second for each in end.received):
        where = " in one direction" if end.is_bidirectional else ""
        return f"iperf3 reports no data received{where}; read the client's output"
    seconds = max(each.seconds for _, each in end if each)
    if 0 < seconds < 0.9 * test.duration and not (test.bytes or test.blocks):
        return f"iperf3 was interrupted after {seconds:.3g} s of {test.duration:g}"
    for each in filter(None, (end.sum_received, end.sum_received_bidir_reverse)):
        if each.bytes is None or not each.seconds:
            continue
        if not math.isclose(each.bits_per_second * each.seconds, 8 * each.bytes, rel_tol=0.05):
            rate = f"{each.bits_per_second / 1e6:g} Mbit/s"
            return contradiction(
                "iperf3", f"{each.bytes:g} bytes in {each.seconds:g} s are not {rate}"
            )
    return None


def _part(document: dict[str, Any], name: str) -> Any:
    """--json-stream prints each part as an event of its own."""
    return document.get("data") if document.get("event") == name else document.get(name)


def _has_totals(document: dict[str, Any]) -> bool:
    return bool(_part(document, "end") or document.keys() & _End.model_fields.keys())


def _measure(end: _End) -> Metrics:
    received = end.received
    sent = list(filter(None, (end.sum_sent, end.sum_sent_bidir_reverse)))
    metrics: Metrics = {
        "throughput": (sum(each.bits_per_second for each in received) / 1e6, "Mbit/s")
    }
    if sizes := [each.bytes for each in received if each.bytes is not None]:
        metrics["bytes"] = (sum(sizes), "B")
    if repeats := [each.retransmits for each in sent if each.retransmits is not None]:
        metrics["retransmits"] = (sum(repeats), "segments")
    if packets := sum(each.packets or 0 for each in received):
        if jitters := [each.jitter_ms for each in received if each.jitter_ms is not None]:
            metrics["jitter"] = (max(jitters), "ms")
        metrics["lost_pct"] = (100 * sum(each.lost for each in received) / packets, "%")
        metrics["packets"] = (packets, "packets")
    return metrics


def _delivered(total: _Sum | None) -> _Sum:
    """Older versions give no receiver's total for UDP, so take the loss off the sender's."""
    if total is None or total.packets is None:
        raise Unreadable("iperf3's JSON has no total of what was received")
    share = 1 - total.lost / total.packets if total.packets else 0
    size = None if total.bytes is None else round(total.bytes * share)
    return total.model_copy(
        update={"bits_per_second": total.bits_per_second * share, "bytes": size}
    )
