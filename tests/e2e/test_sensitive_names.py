"""Secrets that nobody declared, and what must stay readable beside them."""

import base64
import json
import random
import string
from urllib.parse import quote, urlencode

from support import Response, each, in_turn, reply
from support.bench import own_check

REPORTS = [f"result.{extension}" for extension in ("xml", "md", "html", "har")]
SECRET = "s-51c9e0a7b3"
WORDS = ["token", "secret", "password", "passphrase", "credential", "session", "csrf", "api key", "private key", "access key"]
STYLES = [
    "_".join, "-".join, "".join,
    lambda words: "_".join(words).upper(),
    lambda words: "-".join(map(str.title, words)),
    lambda words: words[0] + "".join(map(str.title, words[1:])),
]


def outputs(bench, contract, *flags, env=None):
    """The run, and all that it printed and wrote, with the printed contract."""
    run = bench.run(contract, "-v", *flags, *(word for name in REPORTS for word in ("--report", name)), env=env)
    reports = [bench.read(name) for name in ["result.json", *REPORTS]]
    printed = bench.kontrak("validate", "--print", contract, env=env).exits(0).stdout
    return run, "\n".join([run.stdout, run.stderr, printed, *reports])


def scenario(bench, server, steps, top="", env=None):
    return outputs(bench, bench.contract(server.url, top, own_check(steps)), "--only", "own.check", env=env)


class Planter:
    def __init__(self, seed):
        self.random, self.secrets, self.plain = random.Random(seed), [], []

    def word(self, length):
        return "".join(self.random.choices(string.ascii_letters + string.digits, k=length))

    def name(self):
        prefix = self.random.choice(["", "x", "client", "db", "x acme"])
        return self.random.choice(STYLES)(f"{prefix} {self.random.choice(WORDS)}".split())

    def secret(self, marks="", lengths=(5, 11, 30, 200)):
        self.secrets.append(self.word(self.random.choice(lengths)) + "7Q")
        return "".join(self.random.choices(marks, k=2) if marks else []) + self.secrets[-1]

    def tree(self, marks="\"\\/&=+é"):
        self.plain.append(f"plain-{self.word(8)}")
        tree = {self.name(): self.secret(marks), "note": self.plain[-1]}
        for _ in range(self.random.randrange(4)):
            tree = {self.word(1) + "x": self.random.choice([tree, [1, tree]])}
        return tree

    def request(self):
        return {"path": "/", "method": "POST", **self.random.choice([
            lambda: {"headers": {self.name(): self.secret()}},
            lambda: {"headers": {"Cookie": f"a=b; {self.name()}={self.secret()}"}},
            lambda: {"query": {self.name(): self.secret("&=+/")}},
            lambda: {"path": f"/?a=b&{self.name()}={self.secret()}"},
            lambda: {"form": self.tree()},
            lambda: {"json": self.tree()},
            lambda: {"body": json.dumps(self.tree())},
        ])()}

    def response(self):
        return self.random.choice([
            lambda: reply({}, 200, {self.name(): self.secret()}),
            lambda: reply({}, 200, {"Set-Cookie": f"{self.name()}={self.secret()}; Path=/"}),
            lambda: reply({}, 200, {"Location": f"/a?{self.name()}={self.secret()}"}),
            lambda: reply(self.tree()),
            lambda: reply({"payload": json.dumps(self.tree())}),
            lambda: Response(200, urlencode({self.name(): self.secret("&=+/"), "a": "b"}).encode()),
        ])()


@each({f"seed {seed}": seed for seed in range(8)})
def test_a_secret_at_a_random_place_is_in_no_output(bench, seed):
    planter = Planter(seed)
    steps = [{"send": planter.request(), "expect": {"status": 200}} for _ in range(12)]
    responses = [planter.response() for _ in steps]
    # The last response repeats under no name those that were planted bare, and the check fails on it.
    bare = [planter.secret(lengths=(11, 30, 200)) for _ in range(4)]
    responses[0].headers.append((planter.name(), bare[0]))
    responses.append(reply({"a": [{planter.name(): secret} for secret in bare[1:]]}))
    responses.append(reply({"echo": [bare[0], f"/{quote(bare[1])}/", base64.b64encode(bare[2].encode()).decode(), bare[3]]}))
    steps += [{"send": {"path": "/"}, "expect": {"status": 200}}, {"send": {"path": "/"}, "expect": {"json": {"$.echo": []}}}]
    run, shown = scenario(bench, bench.serve(in_turn(*responses)), "\n".join(f"- {json.dumps(step)}" for step in steps))
    run.exits(1)
    assert [secret for secret in planter.secrets if secret in shown] == []
    assert base64.b64encode(bare[2].encode()).decode()[:12] not in shown
    assert [plain for plain in planter.plain if plain not in run.stderr] == []


@each({"a step that passes": 200, "a step that fails before it captures": 201})
def test_a_capture_is_hidden_in_the_response_that_brings_it(bench, status):
    server = bench.serve(reply({"t": SECRET, "n": "desk-4217"}))
    steps = f"- {{send: {{path: /}}, expect: {{status: {status}}}, capture: {{token: $.t, desk: $.n}}}}"
    _, shown = scenario(bench, server, steps)
    assert SECRET not in shown and "desk-4217" in shown


@each({"a request": "path: /login, capture: {token: $.t}", "a command": "command: [printenv, T], capture: {token: $}"})
def test_a_capture_in_setup_is_hidden(bench, action):
    server = bench.serve(reply({"t": SECRET, "id": "pay_1"}))
    pay = f'operations: {{pay: {{setup: [{{{action}}}], request: {{path: "/${{token}}", json: {{}}}}}}}}'
    _, shown = outputs(bench, bench.contract(server.url, pay), "--only", "idempotency.replay", "--allow-exec", env={"T": SECRET})
    assert f"/{SECRET}" in server.targets() and SECRET not in shown


@each({
    "a sensitive variable of the environment": ("", '{path: "/${env.DB_PASSWORD}"}'),
    "a sensitive variable": ('vars: {db: {password: "${env.ANY}"}}', '{path: "/${db.password}"}'),
    "the environment in a header": ("", '{path: "/${env.ANY}", headers: {X-Gate: "v2 ${env.ANY}"}}'),
    "the same through a variable": ('vars: {gate: "${env.ANY}"}\nheaders: {X-Gate: "${gate}"}', '{path: "/${gate}"}'),
})
def test_a_source_makes_a_secret(bench, case):
    top, request = case
    server = bench.serve()
    env = {"DB_PASSWORD": SECRET, "ANY": SECRET}
    _, shown = scenario(bench, server, f"- {{send: {request}, expect: {{status: 201}}}}", top, env)
    assert server.targets() == [f"/{SECRET}"] and SECRET not in shown


@each({
    "under a sensitive name": (f"{{password: {SECRET}}}", '{path: "/${case.password}"}'),
    "that is sent under one": (f"{{input: {SECRET}}}", '{path: /, json: {password: "${case.input}"}}'),
    "from the environment, in a header": ('{gate: "${env.ANY}"}', '{path: /, headers: {X-Gate: "${case.gate}"}}'),
    "that gives all headers": ('{all: {X-Gate: "${env.ANY}"}}', '{path: /, headers: "${case.all}"}'),
})
def test_a_value_of_a_case(bench, case):
    values, request = case
    server = bench.serve()
    checks = f"checks: [{{id: own, cases: [{values}], steps: [{{send: {request}, expect: {{status: 201}}}}]}}]"
    _, shown = outputs(bench, bench.contract(server.url, checks), "--only", "own", env={"ANY": SECRET})
    (sent,) = server.requests
    assert SECRET in f"{sent.target}{sent.headers}{sent.body}" and SECRET not in shown


def login_with(body):
    return f"auth: {{login: {{steps: [{{path: /login, {body}}}]}}}}"


@each({
    "a login's list": login_with(f"json: {{params: [db, ann, {SECRET}]}}"),
    "the environment in that list": login_with('json: {params: [db, ann, "${env.ANY}"]}'),
    "a login's key": login_with(f"json: {{user: ann, login_key: {SECRET}}}"),
    "a login's JSON as text": login_with(f"""body: '{{"user": "ann", "pw": "{SECRET}"}}'"""),
    "a login's form as text": login_with(f"body: user=ann&pw={SECRET}"),
    "the environment in a login's XML": login_with('body: "<in><u>ann</u><p>${env.ANY}</p></in>"'),
    "the environment in a login's path": 'auth: {login: {steps: [{path: "/login/${env.ANY}/${env.PIN}"}]}}',
    "a key in a login's path": f"auth: {{login: {{steps: [{{path: /login/{SECRET}-73d1f0aa}}]}}}}",
    "the query in a login's path": 'auth: {login: {steps: [{path: "/login?user=ann&pw=${env.ANY}&password=x7Qp2"}]}}',
    "an access key": 'auth: {aws_sigv4: {access_key: "${env.ANY}", secret_key: sk-73d1f0aa, region: r, service: s}}',
    "a command's option": f"hooks: {{drain: {{command: [./drain, --password, {SECRET}, --token, x7Qp2]}}}}",
})
def test_a_credential_of_the_contract(bench, top):
    run, shown = scenario(bench, bench.serve(), "- {send: {path: /}, expect: {status: 201}}", top, {"ANY": SECRET, "PIN": "x7Qp2"})
    run.exits(1)
    assert SECRET not in shown and "x7Qp2" not in shown


@each({
    "a field": f'<input type="hidden" name="authenticity_token" value="{SECRET}">',
    "its value first": f"<INPUT value='{SECRET}' data-x=\"a>b\" name=_csrf />",
    "a meta tag": f'<meta name="csrf-token" content="{SECRET}">',
})
def test_a_token_in_a_page(bench, tag):
    page = Response(200, f'<form><input name="zone" value="north-4217">{tag}</form>'.encode(), [("Content-Type", "text/html")])
    run, shown = scenario(bench, bench.serve(page), "- {send: {path: /}, expect: {status: 201}}")
    assert SECRET not in shown and "north-4217" in run.stderr


@each({
    "a const": f"{{const: {SECRET}}}",
    "a weak const": "{const: hunter2}",
    "an enum": f"{{anyOf: [{{enum: [{SECRET}, declared]}}]}}",
})
def test_a_secret_in_a_schema(bench, rule):
    server = bench.serve(reply({"id": "pay_1", "api_key": "x7Qp2"}))
    schema = f"{{properties: {{api_key: {rule}, auth: {{enum: [none, by_card]}}}}}}"
    pay = f"operations: {{pay: {{request: {{path: /, json: {{}}}}, response_schema: {schema}}}}}"
    run, shown = outputs(bench, bench.contract(server.url, pay, "secrets: [declared]"), "--only", "schema.response")
    run.exits(1)
    assert [text for text in (SECRET, "hunter2", "x7Qp2", "declared]") if text in shown] == []
    assert "[none, by_card]" in shown


def test_the_value_of_a_pair(bench):
    server = bench.serve(reply({"echo": f"/{SECRET}/", "headers": [{"value": f"Bearer {SECRET}", "name": "Authorization"}]}))
    pairs = "[{key: api_key, value: x7Qp2}, {key: zone, value: north-4217}]"
    run, shown = scenario(bench, server, f"- {{send: {{path: /, json: {pairs}}}, expect: {{status: 201}}}}")
    assert SECRET not in shown and "x7Qp2" not in shown and "north-4217" in run.stderr


def test_a_pair_stays_out_of_a_draft(bench):
    body = json.dumps({"env": [{"name": "DB_PASSWORD", "value": "x7Qp2"}, {"name": "ZONE", "value": "north"}]})
    command = bench.write("request.txt", f"curl http://127.0.0.1:1/apps --json '{body}'")
    draft = bench.kontrak("init", "--curl", command).exits(0).stdout
    assert "x7Qp2" not in draft and "north" in draft


def test_a_token_in_a_list_from_a_login(bench):
    server = bench.serve(reply({"result": [SECRET]}))
    run, shown = scenario(bench, server, "- {send: {path: /}, expect: {status: 201}}", login_with("json: {}"))
    assert '"result": ["[redacted]"]' in run.stderr and SECRET not in shown


def test_a_probes_reading_stands_under_its_name(bench):
    steps = "- {probe: {path: /, value: $.pin}, expect: {value: other}}"
    run, shown = scenario(bench, bench.serve(reply({"pin": "x7Qp2"})), steps, "limits: {settle: 50ms}")
    assert "x7Qp2" not in shown and run.check("own.check")["actual"] == '"[redacted]"'


def test_a_weak_value_is_hidden_only_where_it_is_secret(bench):
    server = bench.serve(reply({"password": "x7!Qp2", "session": "open", "status": "open"}))
    steps = '- {send: {path: /north, headers: {X-Zone: "${env.ZONE}"}}, expect: {json: {$.password: other}}}'
    run, shown = scenario(bench, server, steps, env={"ZONE": "north"})
    assert "x7!Qp2" not in shown and run.check("own.check")["actual"] == '"[redacted]"'
    assert all(text in run.stderr for text in ('"status": "open"', "/north", "X-Zone: [redacted]"))


def test_reports_hide_it_in_earlier_exchanges(bench):
    server = bench.serve(in_turn(reply({"notice": SECRET}), reply({"api_key": SECRET})))
    run, _ = scenario(bench, server, "- {send: {path: /}, expect: {status: 200}}\n" * 2)
    assert len(run.result["exchanges"]) == 2 and SECRET not in json.dumps(run.result)


def test_evidence_stays_readable_whatever_its_name(bench):
    server = bench.serve(reply({"session": "sess_7b1d8a60", "client_secret": SECRET}, 201, {"X-Trace-Token": "req_4f9c2e7b"}))
    contract = bench.contract(server.url, """
        auth: {bearer: declared-93e7b5a0}
        request_id: {header: X-Trace-Token}
        idempotency: {key: $.client_token}
        operations: {pay: {request: {path: /, json: {client_token: "", token: "${ref}"}}, id: $.session}}
        """)
    run, shown = outputs(bench, contract, "--only", "idempotency.replay", "--only", "auth.no-echo")
    run.finds({"auth.no-echo": "pass"})
    assert SECRET not in shown
    for text in ("sess_7b1d8a60", "req_4f9c2e7b", *server.requests[0].json().values()):
        assert text in run.stderr and text in json.dumps(run.result["exchanges"])


def test_a_webhook_signature_stays_readable(bench):
    server = bench.serve()
    contract = bench.contract(server.url, """
        receiver:
          path: /
          event: {json: {id: "${event_id}"}}
          signature: {secret: whsec-93e7b5a0, signed: "${body}", encoding: hex, headers: {X-Auth-Token: "${signature}"}}
        """)
    run = bench.run(contract, "-v", "--only", "receiver.*")
    assert f"X-Auth-Token: {server.requests[0].headers['X-Auth-Token']}" in run.stderr


def test_what_arrives_at_a_listener_is_hidden(bench):
    call = "curl -s --noproxy '*' -H \"X-Vault-Token: $T\" -d a=b $URL/pay; echo used $T"
    client = {"command": ["sh", "-c", call], "env": {"URL": "${server_url}"}}
    contract = bench.contract("http://127.0.0.1:1", f"client: {json.dumps(client)}")
    _, shown = outputs(bench, contract, "--allow-exec", "--only", "client.retries", env={"T": SECRET})
    assert "used [redacted]" in shown and SECRET not in shown


@each({
    "a variable": "vars: {zone: north, zone: south}",
    "an operation with a sensitive name": "operations:\n  create_session:\n    request: {path: north}",
    "the same on one line": "operations: {create_session: {request: {path: north}}}",
    "an address under auth": "auth: {oauth2: {token_url: north, client_id: a, client_secret: hunter2}}",
    "a capture": "operations: {a: {request: {path: /}, capture: {token: north}}}",
    "beside a pair": "vars: {env: [{name: DB_PASSWORD, value: hunter2}, {name: ZONE, value: north}], env: 1}",
    "beside a secret": "receiver: {signature: {secret: hunter2, encoding: north}}",
})
def test_an_error_shows_the_value_that_is_wrong(bench, text):
    run = bench.kontrak("validate", bench.contract("http://127.0.0.1:1", text)).exits(2)
    assert "north" in run.stderr.splitlines()[1] and "hunter2" not in run.stderr
