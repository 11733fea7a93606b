"""validate --print."""

import re

from support import ROOT, each

URL = "http://127.0.0.1:8080"
SECRET = "c2VjcmV0LTlmM2E3YzQx"


def printed(bench, *words, env=None):
    """Also asserts that the text loads, and prints as itself."""
    text = bench.kontrak("validate", "--print", *words, env=env).exits(0).stdout
    assert bench.kontrak("validate", "--print", bench.write("printed.yaml", text), env=env).exits(0).stdout == text
    return text


@each({file.name: file for file in sorted((ROOT / "scenarios/examples").glob("*.yaml"))})
def test_printed_example_turns_on_the_same_checks(bench, file):
    names = re.findall(r"\$\{env\.(\w+)\}", file.read_text())
    env = {name: URL if name.endswith("_URL") else SECRET for name in names}
    text = printed(bench, file, env=env)
    assert SECRET not in text and "[redacted]" not in text
    assert bench.kontrak("validate", "printed.yaml", env=env).stdout == bench.kontrak("validate", file, env=env).exits(0).stdout


def test_print_shows_the_layers_and_what_is_off(bench):
    text = printed(bench, bench.contract(URL, """
        preset: ${dialect}
        idempotency: {marker: null}
        lifecycle: {initial: [made]}
        operations:
          plain: {request: {path: /a, json: {}}, idempotency: false, lifecycle: false}
          short: {request: {path: /b, json: {}}, idempotency: {ttl: null}}
        """), "--var", "dialect=stripe")
    for line in ["max_length: 255", "timeout: 10s", "idempotency: false", "lifecycle: false", "ttl: null"]:
        assert f" {line}\n" in text, line
    assert "marker" not in text


def test_printed_contract_sends_the_same_bytes(bench):
    server = bench.serve()
    file = bench.contract(server.url, """
        auth: {bearer: "${env.TOKEN}"}
        checks:
          - id: own.check
            steps:
              - send:
                  path: /
                  json: {"<<": [10.00, "10", "true", "", null, "a\\nb\\0", "$${x}", "é: #", 007, "${given}"], "1": {}}
                expect: {status: 200}
        """)
    env = {"TOKEN": SECRET}
    printed(bench, file, "--var", "given=${y}$${z}", env=env)
    bench.run(file, "--var", "given=${y}$${z}", "--only", "own.check", env=env).exits(0)
    bench.run("printed.yaml", "--only", "own.check", env=env).exits(0)
    first, second = server.requests
    assert (second.body, second.headers["Authorization"]) == (first.body, f"Bearer {SECRET}")


HOLDERS = {
    "bearer": 'auth: {bearer: "@"}',
    "part of a bearer": 'auth: {bearer: "sk_${copy}"}',
    "basic password": 'auth: {basic: {user: shop, password: "@"}}',
    "basic user": 'auth: {basic: {user: "@"}}',
    "header": 'auth: {header: {Authorization: "Token @"}}',
    "identity": 'identities: {other_tenant: {bearer: "@"}}',
    "oauth2": 'auth: {oauth2: {token_url: "http://127.0.0.1:8080/token", client_id: shop, client_secret: "@"}}',
    "secrets": 'secrets: ["@"]',
    "signing key": 'receiver: {path: /, event: {json: {}}, signature: {scheme: svix, secret: "whsec_@"}}',
    "a request's signing key": 'auth: {signature: {scheme: rfc9421, key: base64, secret: "@"}}',
    "an identity's signing key": 'identities: {other_tenant: {signature: {scheme: rfc9421, key: base64, secret: "@"}}}',
}


@each({f"{name} from {source}": (holder, value) for name, holder in HOLDERS.items()
       for source, value in [("the file", SECRET), ("the environment", "${env.KEY}")]})
def test_print_holds_no_secret(bench, case):
    holder, value = case
    repeats = f'name: "shop ${{env.KEY}}"\nvars: {{copy: "@"}}\nheaders: {{X-Copy: "key={SECRET}"}}'
    file = bench.contract(URL, holder.replace("@", value), repeats.replace("@", value))
    text = bench.kontrak("validate", "--print", file, env={"KEY": SECRET}).exits(0).stdout
    assert SECRET not in text and "key=[redacted]" in text
    bench.kontrak("validate", bench.write("printed.yaml", text), env={"KEY": SECRET}).exits(0)


def test_print_refuses_text_that_is_not_utf8(bench):
    bench.kontrak("validate", "--print", bench.contract(URL), "--var", "odd=\udcff").refuses("UTF-8")


def test_a_credential_in_a_requests_own_header_is_not_printed(bench):
    sections = """
        vars: {session: sid-4be07c91d2}
        headers: {Authorization: Bearer sk_live_91ac07e3f4, Cookie: "s=${session}", X-Api-Version: "2030-01-31"}
        """
    printed = bench.kontrak("validate", "--print", bench.contract("http://127.0.0.1:1", sections)).exits(0).stdout
    assert "sk_live_91ac07e3f4" not in printed and "sid-4be07c91d2" not in printed
    assert "Bearer [redacted]" in printed and "2030-01-31" in printed
