"""Stands between the workers and Label Studio, and loses or repeats requests when told to."""

import threading
from collections import deque
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx

MISHAPS = ("lose the request", "lose the reply", "repeat the request")


class Proxy(ThreadingHTTPServer):
    def __init__(self, target):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.upstream = httpx.Client(base_url=target, trust_env=False, timeout=60)
        self.planned = {"GET": deque(), "POST": deque(), "PUT": deque(), "PATCH": deque()}
        """What will happen to the next requests of each method."""
        threading.Thread(target=self.serve_forever, daemon=True).start()


class _Handler(BaseHTTPRequestHandler):
    def forward(self):
        planned = self.server.planned.get(self.command)
        mishap = planned.popleft() if planned else None
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        headers = {
            name: self.headers[name] for name in ("Authorization", "Content-Type") if name in self.headers
        }
        with suppress(httpx.HTTPError, ConnectionError):
            for _ in range({"lose the request": 0, "repeat the request": 2}.get(mishap, 1)):
                reply = self.server.upstream.request(self.command, self.path, content=body, headers=headers)
            if mishap not in MISHAPS[:2]:
                self.send_response(reply.status_code)
                self.send_header("Content-Type", reply.headers.get("Content-Type", ""))
                self.end_headers()
                self.wfile.write(reply.content)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = forward

    def log_message(self, *_):
        pass
