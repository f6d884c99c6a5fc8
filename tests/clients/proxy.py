"""A loopback proxy before a real server, whose next requests can be made to fail."""

import time
from collections import deque
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

import httpx


class Seen(NamedTuple):
    method: str
    target: str
    body: bytes
    time: float


def lose_answer(forward):
    """The server does the work, and the caller's connection is closed without a word."""
    forward().raise_for_status()


def answer(status, headers=None, **body):
    """The server is not asked."""
    return lambda _: httpx.Response(status, headers=headers, **body)


class Proxy(ThreadingHTTPServer):
    """Each of `faults` takes one request: given the means to forward it, it gives the response."""

    def __init__(self, upstream):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.upstream = upstream
        self.faults = deque()
        self.seen = []


class _Handler(BaseHTTPRequestHandler):
    def relay(self):
        proxy = self.server
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        proxy.seen.append(Seen(self.command, self.path, body, time.monotonic()))

        def forward():
            headers = self.headers.items()
            return proxy.upstream.request(self.command, self.path, headers=headers, content=body)

        response = proxy.faults.popleft()(forward) if proxy.faults else forward()
        if response is not None:
            self.send_response_only(response.status_code)
            for name, value in response.headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(response.content)

    do_GET = do_POST = do_PUT = do_DELETE = relay
