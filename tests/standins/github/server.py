"""HTTP/1.1 on loopback, in background threads. Also plays gh's proxy, but forwards nothing anywhere."""

import contextlib
import socket
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from .messages import Refusal, Request

WEB_HOST = "github.localhost"
OUR_HOSTS = {"127.0.0.1", "localhost", WEB_HOST, f"api.{WEB_HOST}"}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def answer(self):
        target = urlsplit(self.path)
        origin = f"http://{target.netloc or self.headers['Host']}"
        body = self.read_body()
        if body is None:
            self.close_connection = True
        elif urlsplit(origin).hostname not in OUR_HOSTS:
            self.send(Refusal(421, "The stand-in answers only for itself").reply())
        else:
            query = dict(parse_qsl(target.query))
            self.send(self.server.respond(Request(self.command, origin, target.path, query, self.headers, body)))

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = answer  # CONNECT is refused by its absence

    def read_body(self):
        """None if the client died before it had sent everything."""
        if self.headers.get("Transfer-Encoding", "").lower() != "chunked":
            length = int(self.headers.get("Content-Length", 0))
            body = self.rfile.read(length)
            return body if len(body) == length else None
        chunks = []
        while line := self.rfile.readline():
            size = int(line.split(b";")[0], 16)
            chunks.append(self.rfile.read(size))
            self.rfile.readline()
            if size == 0:
                return b"".join(chunks)
        return None

    def send(self, reply):
        self.send_response(reply.status)
        for name, value in reply.headers.items():
            self.send_header(name, str(value))
        if reply.status not in (204, 304):
            self.send_header("Content-Length", str(len(reply.body)))
        self.end_headers()
        self.wfile.write(reply.body)

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 128
    daemon_threads = False  # so that closing waits for the requests in progress

    def __init__(self, respond):
        super().__init__(("127.0.0.1", 0), Handler)
        self.respond = respond
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.connections = set()

    def start(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def stop(self):
        self.shutdown()
        for connection in list(self.connections):
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
        self.server_close()

    def process_request(self, request, client_address):
        self.connections.add(request)
        super().process_request(request, client_address)

    def shutdown_request(self, request):
        self.connections.discard(request)
        super().shutdown_request(request)

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), ConnectionError):  # tests kill clients on purpose
            super().handle_error(request, client_address)
