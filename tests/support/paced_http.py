"""A web server on loopback whose paths say how to answer. It prints its port, then each path.

Its optional argument is a PEM file with a key and a certificate, for TLS.
"""

import ssl
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

ONLY_WORKER = threading.Lock()


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    answers = 0

    def do_GET(self):
        self.answers += 1
        if self.path == "/far":
            time.sleep(0.3)
        elif self.path == "/hundred-a-second":
            with ONLY_WORKER:
                time.sleep(0.01)
        elif self.path == "/hang-up" and self.answers == 3:
            self.close_connection = True
            return
        elif self.path.startswith("/noted"):
            sys.stdout.write(f"{self.path}\n")
            sys.stdout.flush()
        self.send_response_only(503 if self.path == "/error" else 200)
        self.send_header("Content-Length", "0")
        if self.path == "/close":
            self.send_header("Connection", "close")
        self.end_headers()


class Server(ThreadingHTTPServer):
    request_queue_size = 512

    def handle_error(self, request, client_address):
        """wrk leaves without a goodbye, which is no news."""


if __name__ == "__main__":
    server = Server(("127.0.0.1", 0), Handler)
    if sys.argv[1:]:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(sys.argv[1])
        server.socket = context.wrap_socket(
            server.socket, server_side=True, do_handshake_on_connect=False
        )
    print(server.server_port, flush=True)
    server.serve_forever()
