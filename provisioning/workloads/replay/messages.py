"""What both ends of a replay's traffic need: sockets, and rows that send and receive on them."""

from __future__ import annotations

import ctypes
import os
import socket
import struct

from native import Call, Row, constant, row

PORT = 5400
CONNECTIONS = 32
_FIRST_CONNECTION = 200  # they get consecutive descriptors, so that a row can take them in turn
_ROOM = 200 << 10  # near the most that Linux grants by default
_BUFFERS = (socket.SO_SNDBUF, socket.SO_RCVBUF)


def prepare(end: socket.socket, patience: int) -> socket.socket:
    """The time-outs are the kernel's, since the loop's calls do not pass through Python."""
    for option in (socket.SO_RCVTIMEO, socket.SO_SNDTIMEO):
        end.setsockopt(socket.SOL_SOCKET, option, struct.pack("qq", patience, 0))
    for option in _BUFFERS:
        end.setsockopt(socket.SOL_SOCKET, option, _ROOM)
    if end.type == socket.SOCK_STREAM:
        end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return end


def pack_address(host: str, port: int) -> bytes:
    return struct.pack("=H", socket.AF_INET) + struct.pack("!H4s8x", port, socket.inet_aton(host))


class Streams:
    """TCP connections, which take turns."""

    def __init__(self, buffer: int) -> None:
        self._buffer, self.descriptors = buffer, []
        self._cursors = {way: ctypes.c_int64() for way in ("receive", "send")}

    def add(self, connection: socket.socket) -> None:
        number = _FIRST_CONNECTION + len(self.descriptors)
        self.descriptors.append(os.dup2(connection.fileno(), number, inheritable=False))
        connection.close()

    def row(self, way: str, count: int, size: int, batch: int = 1) -> Row:
        call, flags = (Call.SENDTO, 0) if way == "send" else (Call.RECVFROM, socket.MSG_WAITALL)
        turn = {"cursor": ctypes.addressof(self._cursors[way]), "stride": 1, "limit": CONNECTIONS}
        return row(
            count, call, 0, self._buffer, size, flags, base=_FIRST_CONNECTION, place=1, **turn
        )

    def close(self) -> None:
        while self.descriptors:
            os.close(self.descriptors.pop())


class Datagrams:
    """A UDP socket that names the other end in each datagram, as a server's does."""

    def __init__(self, buffer: int, host: str, patience: int) -> None:
        self._buffer, self._socket = buffer, socket.socket(type=socket.SOCK_DGRAM)
        prepare(self._socket, patience).bind((host, 0))
        self.port, self.descriptors = self._socket.getsockname()[1], [self._socket.fileno()]
        self._other_end = ctypes.create_string_buffer(16)

    def aim(self, host: str, port: int) -> None:
        self._other_end.raw = pack_address(host, port)

    def row(self, way: str, count: int, size: int, batch: int = 1) -> Row:
        name = (ctypes.addressof(self._other_end), 16) if way == "send" else (0, 0)
        piece = constant(struct.pack("QQ", self._buffer, size))
        headers = constant(struct.pack("QI4xQQ32x", *name, piece, 1) * batch)
        call = Call.SENDMMSG if way == "send" else Call.RECVMMSG
        return row(count, call, self._socket.fileno(), headers, batch)

    def close(self) -> None:
        self._socket.close()
