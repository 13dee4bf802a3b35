"""A server for memcached's text protocol that can misbehave, and notes what it was asked."""

import contextlib
import socket
import socketserver
import threading
import time


class Server(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 1024

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.values, self.asked = {}, []
        self.turn = threading.Lock()  # whoever holds it stalls the server
        self.seconds_each = 0
        self.spoil = lambda answer: answer  # None hangs up
        self.piece = 1 << 30  # bytes that it sends at once

    def answer(self, command, key, value):
        with self.turn:
            time.sleep(self.seconds_each)
            self.asked.append((command, key))
        if command == b"set":
            self.values[key] = value
            return b"STORED\r\n"
        if (value := self.values.get(key)) is None:
            return b"END\r\n"
        return b"VALUE %s 0 %d\r\n%s\r\nEND\r\n" % (key, len(value), value)


class Handler(socketserver.StreamRequestHandler):
    disable_nagle_algorithm = True

    def handle(self):
        with contextlib.suppress(ConnectionError):
            for line in self.rfile:
                command, key, *rest = line.split()
                value = self.rfile.read(int(rest[2]) + 2)[:-2] if rest else None
                answer = self.server.spoil(self.server.answer(command, key, value))
                if answer is None:
                    self.request.shutdown(socket.SHUT_RDWR)
                    return
                for at in range(0, len(answer), self.server.piece):
                    time.sleep(0.001 if at else 0)
                    self.wfile.write(answer[at : at + self.server.piece])


@contextlib.contextmanager
def serving():
    with Server() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield server
        finally:
            server.shutdown()
