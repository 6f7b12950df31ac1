"""Passwords, tokens, sessions, TLS and the audit log."""

import json
import os
import ssl

import pytest

from support.access import (
    ADMIN_PASSWORD,
    AUTH,
    Client,
    admin_of,
    basic,
    configured,
    make_certificate,
    password_of,
)
from support.server import ApiError, ogham
from support.tasks import batch_task, inline_task

USERS = "/ogham/v1/users"
SESSION = "/ogham/v1/session"


@pytest.fixture
def admin(tmp_path):
    with configured(tmp_path, auth=AUTH) as server:
        yield admin_of(server)


def status_with(admin, headers):
    return Client(admin.server, headers).request("GET", "/status").status


def test_wrong_credentials_get_a_challenge(admin):
    assert status_with(admin, admin.headers) == 200
    for headers in [
        {},
        basic("admin", ADMIN_PASSWORD + "x"),
        basic("admin", ""),
        basic("absent", ADMIN_PASSWORD),
        {"Authorization": "Basic !"},
        {"Authorization": "Bearer ogham_0"},
        {"Authorization": "Ogham-Cluster 0", "X-Ogham-User": "admin"},
        {"X-Ogham-User": "admin", "X-Ogham-Forwarded": "1"},
        {"Cookie": "ogham_session=admin:99999999999999:0"},
    ]:
        reply = Client(admin.server, headers).request("GET", "/status")
        assert reply.status == 401, headers
        assert reply.headers["WWW-Authenticate"].startswith("Basic ")


def test_changes_take_effect_at_once_and_outlive_a_restart(admin):
    admin.run_task(inline_task("web_a", [{"t": "2024-01-01"}]))
    ada = admin.add_user("ada", read=["web_*"])
    admin.server.restart()
    assert ada.sql("SELECT COUNT(*) FROM web_a") == [[1]]
    admin.call("PUT", "/ogham/v1/roles/ada", {"read": ["web"]})
    with pytest.raises(ApiError, match="may not read"):
        ada.sql("SELECT COUNT(*) FROM web_a")

    change = {"currentPassword": "a wrong guess", "password": "é: a new one"}
    assert ada.request("PUT", f"{USERS}/ada/password", change).status == 401
    ada.call("PUT", f"{USERS}/ada/password", change | {"currentPassword": password_of("ada")})
    renewed = basic("ada", change["password"])
    assert [status_with(admin, headers) for headers in (ada.headers, renewed)] == [401, 200]
    assert admin.request("DELETE", "/ogham/v1/roles/ada").status == 409
    admin.call("DELETE", f"{USERS}/ada")
    assert status_with(admin, renewed) == 401


@pytest.mark.parametrize(
    ("path", "body", "complaint"),
    [
        ("users/admin", {}, "auth.admin_password"),
        ("users/a%0Ab", {}, "letters"),
        ("users/a", {"roles": ["absent"]}, "no role absent"),
        ("users/a", {"password": "short"}, "8 to 1024"),
        ("roles/a", {"reads": ["x"]}, "reads is not known"),
    ],
)
def test_a_mistaken_account_is_refused(server, path, body, complaint):
    with pytest.raises(ApiError, match=complaint):
        server.call("PUT", f"/ogham/v1/{path}", body)
    assert server.call("GET", USERS) == server.call("GET", "/ogham/v1/roles") == []


def test_tokens(admin):
    admin.call("PUT", f"{USERS}/bot", {})
    token = admin.call("POST", f"{USERS}/bot/tokens", {"name": "new"})["token"]
    old = admin.call("POST", f"{USERS}/bot/tokens", {"name": "old", "expires": "2020-01-01"})
    bearer = {"Authorization": f"Bearer {token}"}
    assert [status_with(admin, headers) for headers in (bearer, basic("bot", token))] == [200, 200]
    for headers in (basic("admin", token), basic("bot", ""), basic("bot", old["token"])):
        assert status_with(admin, headers) == 401
    assert token not in admin.request("GET", USERS).text
    admin.call("DELETE", f"{USERS}/bot/tokens/new")
    assert status_with(admin, bearer) == 401


def test_a_session_lasts_until_the_password_changes(admin):
    admin.add_user("ada")
    nobody = Client(admin.server)
    assert nobody.call("GET", SESSION)["user"] is None
    reply = nobody.request("POST", SESSION, {"user": "ada", "password": password_of("ada")})
    cookie, *attributes = reply.headers["Set-Cookie"].split("; ")
    assert {"HttpOnly", "SameSite=Strict"} <= set(attributes)
    assert status_with(admin, {"Cookie": f"other=1; {cookie}"}) == 200
    assert status_with(admin, {"Cookie": cookie.replace("ada", "admin")}) == 401
    admin.call("PUT", f"{USERS}/ada", {"password": "another one"})
    assert status_with(admin, {"Cookie": cookie}) == 401


def test_no_file_is_readable_by_default(admin):
    task = batch_task("t", {"type": "local", "files": ["ogham.toml"]}, ["v"])
    assert "may not read" in admin.failure(task)


def test_the_audit_log_has_changes_and_refusals(admin):
    ada = admin.add_user("ada", write=["t"])
    ada.run_task(inline_task("t", [{"t": "2024-01-01"}]) | {"id": "first"})
    ada.sql("SELECT * FROM t")
    ada.request("GET", USERS)
    admin.server.stop()
    lines = (admin.server.data_dir / "logs/audit.jsonl").read_text().splitlines()
    entries = {entry["path"]: entry for entry in map(json.loads, lines)}
    assert {path: (entry["user"], entry["status"]) for path, entry in entries.items()} == {
        "/ogham/v1/roles/ada": ("admin", 200),
        f"{USERS}/ada": ("admin", 200),
        "/druid/indexer/v1/task": ("ada", 200),
        USERS: ("ada", 403),
    }
    submission = entries["/druid/indexer/v1/task"]
    assert (submission["subject"], submission["client"]) == ("task first", "127.0.0.1")


def test_tls(tmp_path):
    tls = make_certificate(tmp_path)
    with configured(tmp_path, auth=AUTH, tls=tls) as server:
        admin = admin_of(server, tls["ca_file"])
        rows = [{"t": "2024-01-01", "v": f"{n:0100}"} for n in range(30_000)]
        admin.push("t", rows)
        assert sorted(admin.sql("SELECT v FROM t")) == [[row["v"]] for row in rows]
        assert "https://" in server.request("GET", "/status").json()["errorMessage"]
        for scheme, status in [("https", 200), ("http", 403)]:
            origin = {"Origin": f"{scheme}://127.0.0.1:{server.port}"}
            assert admin.request("GET", "/status", headers=origin).status == status

        def count(**variables):
            query = ["--format", "csv", "SELECT COUNT(*) AS n FROM t"]
            result = ogham("sql", "--url", server.url, *query, env=os.environ | variables)
            return result.stdout + result.stderr

        trust = {"OGHAM_CA_FILE": tls["ca_file"]}
        assert "certificate" in count()
        assert "OGHAM_USER" in count(**trust)
        assert count(**trust, OGHAM_USER="admin", OGHAM_PASSWORD=ADMIN_PASSWORD) == "n\n30000\n"

        former = (tmp_path / "tls.crt").rename(tmp_path / "former.crt")
        make_certificate(tmp_path)
        assert admin.request("GET", "/status").status == 200
        with pytest.raises(ssl.SSLCertVerificationError):
            admin_of(server, former).request("GET", "/status")


def test_a_bad_certificate_is_named(tmp_path):
    tls = make_certificate(tmp_path)
    with pytest.raises(RuntimeError, match=r"tls\.crt as tls\.key_file"):
        configured(tmp_path, tls=tls | {"key_file": tls["cert_file"]})
