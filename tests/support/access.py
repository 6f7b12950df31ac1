"""Servers with authentication or TLS, and their users."""

import base64
import http.client
import ssl
import subprocess

from scripts.cluster import to_toml
from support.server import PATIENCE_SECONDS, Api, Server

# Every secret of these tests holds this, so that one search finds any of them.
MARKER = "pl4nted"
ADMIN_PASSWORD = f"{MARKER} admin"
AUTH = {"enabled": True, "admin_password": ADMIN_PASSWORD}


def configured(folder, **sections):
    """A running server with these sections of configuration."""
    (folder / "ogham.toml").write_text(to_toml(sections))
    return Server(folder, "--config", "ogham.toml")


def basic(user, password):
    return {"Authorization": "Basic " + base64.b64encode(f"{user}:{password}".encode()).decode()}


def password_of(user):
    return f"{MARKER} {user}"


def make_certificate(folder, names="IP:127.0.0.1"):
    """The section [tls], for a certificate that is its own authority."""
    cert, key = str(folder / "tls.crt"), str(folder / "tls.key")
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -subj /CN=test"
    names = ["-addext", f"subjectAltName={names}"]
    subprocess.run(
        [*command.split(), *names, "-out", cert, "-keyout", key], check=True, capture_output=True
    )
    return {"cert_file": cert, "key_file": key, "ca_file": cert}


class Client(Api):
    """Calls a server with some headers, and over TLS if it has an authority. Keeps all replies."""

    def __init__(self, server, headers=None, ca_file=None):
        self.server, self.headers, self.ca_file = server, headers or {}, ca_file
        self.replies = []

    @property
    def port(self):
        return self.server.port

    def connect(self):
        if not self.ca_file:
            return super().connect()
        context = ssl.create_default_context(cafile=self.ca_file)
        return http.client.HTTPSConnection(
            "127.0.0.1", self.port, timeout=PATIENCE_SECONDS, context=context
        )

    def request(self, method, path, body=None, headers=None):
        reply = super().request(method, path, body, self.headers | (headers or {}))
        self.replies.append(reply)
        return reply

    def add_user(self, name, **rights):
        """A user with a role of the same name, and its client."""
        self.call("PUT", f"/ogham/v1/roles/{name}", rights)
        user = {"password": password_of(name), "roles": [name]}
        self.call("PUT", f"/ogham/v1/users/{name}", user)
        return Client(self.server, basic(name, password_of(name)), self.ca_file)


def admin_of(server, ca_file=None):
    return Client(server, basic("admin", ADMIN_PASSWORD), ca_file)
