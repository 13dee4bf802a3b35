"""Traffic with the peer in the driver, through the arm's network card, and what surrounds it."""

from __future__ import annotations

import contextlib
import errno
import json
import os
import select
import socket
import struct
from collections import Counter
from collections.abc import Iterator

from messages import CONNECTIONS, PORT, Datagrams, Streams, pack_address, prepare
from mix import PROTOCOLS, WAYS, Mix
from native import Call, Row, constant, next_descriptors, row

_PATIENCE = 20  # seconds
_MODIFY = 3  # EPOLL_CTL_MOD
_BULK_DATAGRAMS, _BULK_SIZE = 64, 256


class Network:
    def __init__(self, buffer: int, peer: str) -> None:
        self._buffer, self._peer = buffer, peer
        self._ends: dict[str, Streams | Datagrams] = {}
        self._poll, (self._ready, writer) = select.epoll(), os.pipe()
        os.write(writer, b"x")
        self._poll.register(self._ready, select.EPOLLIN)
        self._silent = socket.socket(type=socket.SOCK_DGRAM)
        self._own = Datagrams(buffer, "127.0.0.1", _PATIENCE)
        self._own.aim("127.0.0.1", self._own.port)
        self._listener = socket.create_server(("127.0.0.1", 0))
        # Its connections end with a reset, or they would pile up in TIME_WAIT.
        self._listener.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))

    @contextlib.contextmanager
    def connected(self, mix: Mix, counts: Counter[str]) -> Iterator[None]:
        """Anew for each trial, so that lost datagrams spoil only one. `counts` are its totals."""
        with contextlib.ExitStack() as stack:
            stack.callback(self._ends.clear)
            for protocol in PROTOCOLS:
                names = {way: f"{protocol}_{way}" for way in WAYS}
                if any(counts[name] for name in names.values()):
                    terms = {
                        w: (counts[x] * mix.batches[x], mix.sizes[x]) for w, x in names.items()
                    }
                    self._ends[protocol] = self._meet(stack, {"protocol": protocol, **terms})
            yield

    def rows(self, counts: Counter[str], mix: Mix) -> dict[str, Row]:
        poll, connects = self._poll.fileno(), counts["connect"]
        new, accepted = next_descriptors()
        change = (_MODIFY, self._ready, constant(struct.pack("=IQ", select.EPOLLIN, 0)))
        nothing = (self._silent.fileno(), self._buffer, 1, socket.MSG_DONTWAIT)
        listener = constant(pack_address(*self._listener.getsockname()))
        rows = {
            "poll": row(counts["poll"], Call.EPOLL_WAIT, poll, self._buffer, mix.sizes["poll"], 0),
            "poll_change": row(counts["poll_change"], Call.EPOLL_CTL, poll, *change),
            "not_ready": row(counts["not_ready"], Call.RECVFROM, *nothing, excused=errno.EAGAIN),
            "socket": row(connects, Call.SOCKET, socket.AF_INET, socket.SOCK_STREAM),
            "connect": row(connects, Call.CONNECT, new, listener, 16),
            "accept": row(connects, Call.ACCEPT, self._listener.fileno()),
            "close_accepted": row(connects, Call.CLOSE, accepted),
            "close_connected": row(connects, Call.CLOSE, new),
        }
        for protocol, ends in self._ends.items():
            for way in WAYS:
                name = f"{protocol}_{way}"
                rows[name] = ends.row(way, counts[name], mix.sizes[name], mix.batches[name])
        return rows

    def bulk_rows(self, count: int) -> dict[str, Row]:
        return {way: self._own.row(way, count, _BULK_SIZE, _BULK_DATAGRAMS) for way in WAYS[::-1]}

    def _meet(self, stack: contextlib.ExitStack, terms: dict) -> Streams | Datagrams:
        control = stack.enter_context(socket.create_connection((self._peer, PORT), _PATIENCE))
        answers, here = stack.enter_context(control.makefile("rb")), control.getsockname()[0]

        def ask(**more: int) -> int:
            control.sendall(json.dumps({**terms, **more}).encode() + b"\n")
            return int(_hear(answers.readline()))

        if terms["protocol"] == "udp":
            ends = stack.enter_context(contextlib.closing(Datagrams(self._buffer, here, _PATIENCE)))
            ends.aim(self._peer, ask(port=ends.port))
        else:
            ends, port = stack.enter_context(contextlib.closing(Streams(self._buffer))), ask()
            for _ in range(CONNECTIONS):
                with prepare(socket.socket(), _PATIENCE) as connection:
                    connection.connect((self._peer, port))
                    ends.add(connection)
        _hear(answers.readline())
        for descriptor in ends.descriptors:
            self._poll.register(descriptor, select.EPOLLIN)
        return ends


def _hear(line: bytes) -> bytes:
    if not line:
        raise ConnectionResetError(errno.ECONNRESET, os.strerror(errno.ECONNRESET))
    return line
