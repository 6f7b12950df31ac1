"""A web server on loopback, whose replies a test writes byte for byte."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def reply(body=b"", status=200, **headers):
    """With a Content-Length, unless that is given as None."""
    body = body.encode() if isinstance(body, str) else body
    headers = {"content_length": len(body)} | headers
    lines = [f"{name.replace('_', '-')}: {value}" for name, value in headers.items() if value]
    return (
        "\r\n".join([f"HTTP/1.1 {status} X", "Connection: close", *lines, "", ""]).encode() + body
    )


class WebServer(ThreadingHTTPServer):
    """`replies` maps a path to its replies in turn, of which the last repeats."""

    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.scheme = "https" if tls else "http"
        self.address = f"127.0.0.1:{self.server_port}"
        self.replies = {}
        self.requests = []  # The headers of each.
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def serve(self, path, *replies):
        """Returns the URL."""
        self.replies[path] = list(replies)
        return f"{self.scheme}://{self.address}{path}"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.headers)
        replies = self.server.replies.get(self.path, [reply(status=404)])
        try:
            self.wfile.write(replies.pop(0) if len(replies) > 1 else replies[0])
        except ConnectionError:
            return  # The client has seen enough.
