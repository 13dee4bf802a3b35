"""The other end of a replay's traffic, in the driver. It mirrors the player's messages, and keeps
some of its own on their way, as the clients of a busy server do."""

import json
import os
import socket
import socketserver
from pathlib import Path

from messages import CONNECTIONS, PORT, Datagrams, Streams, prepare
from mix import LARGEST_COPY
from native import Table, address, map_memory

_PATIENCE = 60  # seconds
_ON_THEIR_WAY = {"tcp": CONNECTIONS, "udp": 64}
_BUFFER = map_memory(LARGEST_COPY)


class Session(socketserver.StreamRequestHandler):
    """One trial's messages in one protocol. Its terms are the player's counts and sizes."""

    def handle(self) -> None:
        terms = json.loads(self.rfile.readline(1000))
        ends = self._meet(terms)
        (heard, heard_size), (told, told_size) = terms["send"], terms["receive"]
        if max(heard_size, told_size) > LARGEST_COPY or min(heard_size, told_size) < 1:
            return
        # No more than that many are then on their way in either direction.
        ahead = round(_ON_THEIR_WAY[terms["protocol"]] * min(told / max(heard, 1), 1)) + 1
        Table({"send": ends.row("send", ahead, told_size)}).play()
        self.wfile.write(b"ready\n")
        receive, send = ends.row("receive", heard, heard_size), ends.row("send", told, told_size)
        try:
            Table({"receive": receive, "send": send}).play()
            self.rfile.read(1)  # closing sooner would send packets into the trial
        except OSError:
            return  # the player has all that it needs and has left, or will report its own error

    def _meet(self, terms: dict) -> "Streams | Datagrams":
        here = self.request.getsockname()[0]
        if terms["protocol"] == "udp":
            datagrams = Datagrams(address(_BUFFER), here, _PATIENCE)
            datagrams.aim(self.client_address[0], terms["port"])
            self.wfile.write(b"%d\n" % datagrams.port)
            return datagrams
        streams = Streams(address(_BUFFER))
        with prepare(socket.create_server((here, 0), backlog=CONNECTIONS), _PATIENCE) as listener:
            self.wfile.write(b"%d\n" % listener.getsockname()[1])
            for _ in range(CONNECTIONS):
                streams.add(listener.accept()[0])
        return streams


class Server(socketserver.ForkingTCPServer):
    allow_reuse_address = True


with Server(("", PORT), Session) as server:
    Path(os.environ["TB_SCRATCH"], "listening").touch()
    server.serve_forever()
