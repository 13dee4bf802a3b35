"""iperf3's JSON, whole or streamed. Loss is a metric here: a workload's checks say what is fine."""

from typing import Any

from pydantic import BaseModel

from twinbench.workloads.parsers.documents import Amount, Unreadable, find_documents, read_as
from twinbench.workloads.parsers.parsed import Metrics, Parsed, excerpt, parsed_from


class _Sum(BaseModel):
    bits_per_second: Amount
    bytes: Amount | None = None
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
    sum_sent_bidir_reverse: _Sum | None = None
    sum_received_bidir_reverse: _Sum | None = None


def parse(text: str) -> Parsed:
    try:
        documents, remarks = find_documents(text, "iperf3", "-J")
    except Unreadable as problem:
        return Parsed(problem=str(problem))
    errors = [str(error) for document in documents if (error := _part(document, "error"))]
    errors += [line[8:] for line in remarks if line.startswith(("iperf3: err", "iperf3: interr"))]
    failure = f"iperf3 failed: {excerpt(errors[0])}" if errors else None
    # An excerpt may be the `end` object alone.
    ends = [_part(each, "end") or each for each in documents if _has_totals(each)]
    if len(ends) > 1:
        return Parsed(problem=failure or f"the output holds {len(ends)} runs of iperf3, not one")
    try:
        metrics = _measure(read_as(_End, ends[0] if ends else {}, "iperf3"))
    except Unreadable as problem:
        return Parsed(problem=failure or str(problem))
    if not metrics["throughput"][0]:
        failure = failure or "iperf3 reports no data received; read the client's output"
    return parsed_from(metrics, failure)


def _part(document: dict[str, Any], name: str) -> Any:
    """--json-stream prints each part as an event of its own."""
    return document.get("data") if document.get("event") == name else document.get(name)


def _has_totals(document: dict[str, Any]) -> bool:
    return bool(_part(document, "end") or document.keys() & _End.model_fields.keys())


def _measure(end: _End) -> Metrics:
    forward = end.sum_received or _delivered(end.sum)
    received = list(filter(None, (forward, end.sum_received_bidir_reverse)))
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
