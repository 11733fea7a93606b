"""Credentials, identities, TLS and redaction."""

import base64
import json
import ssl
from urllib.parse import quote

from support import PING, each, reply
from support.keys import make_certificate

SECRET = 'hunter/two+"sauce"=9f3k'


@each({
    "bearer": ("bearer: token-1234", "Authorization", "Bearer token-1234"),
    "basic": ("basic: {user: ana, password: 'pass:word'}", "Authorization", "Basic YW5hOnBhc3M6d29yZA=="),
    "header": ("header: {X-Api-Key: key-1234}", "X-Api-Key", "key-1234"),
    "command": ("command: [echo, printed-token]", "Authorization", "Bearer printed-token"),
})
def test_kind_of_auth(bench, case):
    auth, header, value = case
    server = bench.serve()
    bench.scenario(server.url, PING, "--allow-exec", top=f"auth: {{{auth}}}").exits(0)
    assert server.requests[0].headers.get_all(header) == [value]


def test_identity_has_its_own_credentials_and_vars(bench):
    server = bench.serve()
    bench.scenario(server.url, """
        - send: {path: "/${shop}"}
        - send: {path: "/${shop}", as: clerk}
        - {send: {path: "/${shop}", as: nobody}, expect: {status: 200}}
    """, top="""
        vars: {shop: north}
        auth: {bearer: owner-token}
        identities:
          clerk: {bearer: clerk-token, vars: {shop: south}}
    """).exits(0)
    assert [(request.target, request.headers["Authorization"]) for request in server.requests] == [
        ("/north", "Bearer owner-token"), ("/south", "Bearer clerk-token"), ("/north", None)]


def test_auth_goes_only_to_the_origin_of_base_url(bench):
    target, other = bench.serve(), bench.serve()
    bench.scenario(target.url, f"""
        - send: {{url: "{target.url}/own"}}
        - {{send: {{url: "{other.url}/other"}}, expect: {{status: 200}}}}
    """, top="auth: {bearer: owner-token}\nheaders: {X-Shop: north}").exits(0)
    assert target.requests[0].headers["Authorization"] == "Bearer owner-token"
    assert "Authorization" not in other.requests[0].headers and "X-Shop" not in other.requests[0].headers


def serve_mutual_tls(bench, address="127.0.0.1"):
    make_certificate(bench, "server", address)
    make_certificate(bench, "client", address)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(bench.folder / "server.pem", bench.folder / "server.key")
    context.load_verify_locations(bench.folder / "client.pem")
    context.verify_mode = ssl.CERT_REQUIRED
    return bench.serve(tls=context)


@each({
    "trusted both ways": ("ca: server.pem, cert: client.pem, key: client.key", 0),
    "insecure": ("insecure: true, cert: client.pem, key: client.key", 0),
    "no client certificate": ("ca: server.pem", 3),
    "unknown server": ("cert: client.pem, key: client.key", 3),
})
def test_tls(bench, case):
    settings, status = case
    server = serve_mutual_tls(bench)
    steps = PING + "\n- {send: {path: /, json: {}}, repeat: 3, together: true, expect: {status: 200}}"
    bench.scenario(server.url, steps, top=f"tls: {{{settings}}}").exits(status)
    assert len(server.requests) == (4 if status == 0 else 0)


def test_certificate_of_another_address_is_refused(bench):
    server = serve_mutual_tls(bench, address="127.0.0.2")
    bench.scenario(server.url, PING, top="tls: {ca: server.pem, cert: client.pem, key: client.key}").exits(3)
    assert server.requests == []


@each({
    "bearer": 'auth: {bearer: "${env.SECRET}"}',
    "basic": 'auth: {basic: {user: ana, password: "${env.SECRET}"}}',
    "header": 'auth: {header: {X-Api-Key: "${env.SECRET}"}}',
    "command": "auth: {command: [printenv, SECRET]}",
    "identity": 'identities: {clerk: {bearer: "${env.SECRET}"}}',
    "signing key": 'receiver: {path: /, event: {json: {}}, signature: {scheme: github, secret: "${env.SECRET}"}}',
    "secrets": 'secrets: ["${env.SECRET}"]',
})
def test_secret_reaches_no_report(bench, top):
    encoded = [base64.b64encode(SECRET.encode()).decode(), quote(SECRET, safe="")]
    server = bench.serve(reply({"echo": " ".join(["visible", SECRET, *encoded])}, headers={"X-Echo": SECRET}))
    steps = "- {send: {path: /}, expect: {json: {$.echo: nothing}}}"
    run = bench.scenario(server.url, steps, "--allow-exec", "--report", "junit.xml", top=top, env={"SECRET": SECRET})
    assert "visible" in json.dumps(run.exits(1).result["exchanges"])

    credentials = server.requests[0].headers.get("Authorization", "").split()[1:]
    for output in (run.stdout, run.stderr, bench.read("result.json"), bench.read("junit.xml")):
        for form in ("hunter", "sauce", *encoded, *credentials):
            assert form not in output, f"{form} leaked"
