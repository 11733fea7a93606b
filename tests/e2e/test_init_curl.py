"""kontrak init --curl: commands as browsers, API clients and people write them."""

import base64
import re
from urllib.parse import parse_qsl, unquote

from support import KONTRAK, ROOT, each, reply
from support.drafts import draft_of_curl, environment

EXPORTS = ROOT / "tests/fixtures/curl"
SECRET = "Zq8vK2mP9xL4"
UUID = "3f0c6a52-7d1e-4b9a-8c47-5e2a90d1f634"


def exported(name):
    return (EXPORTS / f"chromium-{name}.txt").read_bytes()


@each({"bash": "bash", "cmd": "cmd"})
def test_chromium_json(bench, case):
    made = draft_of_curl(bench, exported(f"json.{case}")).has("key: {header: Idempotency-Key}", "notify_url: ${callback_url}")
    assert made.variables == ["API_URL", "API_TOKEN", "API_COOKIE"]
    assert not re.search(r"tk_9f|k3J9x|3f0c6a52|37791|example\.com|Mozilla|(?i:sec-)|Referer|Language", made.text)
    sent = made.send()[0]
    assert sent.target == "/v1/orders?source=web&tags%5B%5D=a"
    assert [sent.headers[name] for name in ("Authorization", "Cookie", "X-Shop")] == ["Bearer value", "value", "north"]
    # For cmd, Chromium itself writes a space in place of what is not ASCII.
    word = {"bash": "café 😀", "cmd": "caf    "}[case]
    assert sent.json()["note"] == f"it's \"50%\" off! a\\b & c^d $HOME `x` {word}\nnext"
    assert re.fullmatch("[A-Za-z0-9]{20}", sent.json()["reference"])


@each({"bash": "bash", "cmd": "cmd"})
def test_chromium_form_with_a_session(bench, case):
    made = draft_of_curl(bench, exported(f"form.{case}"))
    made.has('form: {title: "${ref}", stars: "4"}', "X-CSRFToken: ${env.API_CSRF_TOKEN}", 'headers: {Origin: "${env.API_URL}"}')


@each({name: name for name in ("utf-8-sig", "utf-16")})
def test_encodings_and_crlf_read_like_clean_files(bench, case):
    for name in ("json.bash", "json.cmd"):
        saved = exported(name).decode().replace("\n", "\r\n").encode(case)
        assert draft_of_curl(bench, saved).text == draft_of_curl(bench, exported(name)).text


def test_standard_input(bench):
    clean = draft_of_curl(bench, exported("json.bash")).text
    assert bench.start("sh", "-c", 'cat request.txt | "$0" init --curl -', KONTRAK).finish().exits(0).stdout == clean


@each({
    "postman": (r"""curl --location --request POST 'https://api.test/things' \
        --header 'Content-Type: application/json' \
        --data '{"name": "a", "text": "it'\''s"}'""", 'json: {name: "${ref}", text: "it\'s"}'),
    "postman for cmd": (r"""curl --location "https://api.test/things" ^
        --data "{\"name\": \"a\", \"size\": \"1^2\"}" """, 'json: {name: "${ref}", size: "1^2"}'),
    "firefox": (r"""curl 'https://api.test/things' --compressed -X POST -H 'TE: trailers' --data-raw $'{"name":"a","b":"\ud83d\ude00\x41\101"}'""",
                'json: {name: "${ref}", b: "😀AA"}'),
    "short options": ("""curl -sSkXPOST -d'name=a' -d b=c api.test/things 2>/dev/null | jq .""", 'form: {name: "${ref}", b: c}'),
    "a prompt": ("# Make one\n$ curl --json '{\"name\": \"a\"}' api.test/things", 'json: {name: "${ref}"}'),
    "urlencode": ("""curl api.test/things --data-urlencode 'name=x' --data-urlencode 'b=1 & 2+3'""",
                  'form: {name: "${ref}", b: "1 & 2+3"}'),
    "own variables": ("""curl "$BASE_URL/things" -H "Authorization: Bearer ${TOKEN}" -H "X-Run: $(uuidgen)" -d "name=a" """,
                      'auth: {bearer: "${env.TOKEN}"}'),
    "own variables in cmd": ('curl api.test/things ^\n -H "Authorization: Bearer %TOKEN%" -d name=a', 'auth: {bearer: "${env.TOKEN}"}'),
    "a key as the user": ("""curl api.test/things -u sk_abc: -d name=a""", 'basic: {user: "${env.API_KEY}", password: ""}'),
    "a key in the body": ("""curl api.test/things --json '{"idempotency_key": "k", "name": "a"}'""", "idempotency: {key: $.idempotency_key}"),
    "a key of digits": ("""curl api.test/things -H 'Idempotency-Key: 41807553358950093184' -d name=a""", "format: digits"),
    "a ref in the query": ("""curl -XPOST 'api.test/things?name=a&idempotency_key=k'""", 'query: {name: "${ref}"}'),
    "a put": ("""curl -X PUT api.test/buckets/mine""", 'request: {method: PUT, path: "/buckets/${ref}"}'),
    "several": ("""curl api.test/me ;\ncurl api.test/things -d name=a ;\ncurl -X OPTIONS api.test/things""", "path: /things"),
    "a template": ("""curl api.test/things -d 'name=a&b=${env.HOME}'""", 'form: {name: "${ref}", b: "$${env.HOME}"}'),
})
def test_command(bench, case):
    command, line = case
    draft_of_curl(bench, command).has(line)


def test_only_another_host_is_kept(bench):
    assert draft_of_curl(bench, "curl api.test/things -H 'Host: API.test' -d name=a").variables == ["API_URL"]
    made = draft_of_curl(bench, "curl api.test/things -H 'Host: shop.test' -d name=a").has('headers: {Host: "${env.API_HOST}"}')
    assert "shop.test" not in made.text and made.send()[0].headers["Host"] == "value"


def test_body_from_a_file(bench):
    bench.write("body.json", '{"name": "a", "size": 1.50}\n')
    draft_of_curl(bench, "curl api.test/things -d @body.json").has('json: {name: "${ref}", size: 1.50}')


def test_repeated_names_are_all_sent(bench):
    sent = draft_of_curl(bench, "curl 'api.test/things?a=1&a=2' -d 'name=x&tag[]=a+b&tag[]=c'").send()[0]
    assert sent.target == "/things?a=1&a=2" and parse_qsl(sent.body.decode())[1:] == [("tag[]", "a b"), ("tag[]", "c")]
    assert sent.headers["Content-Type"] == "application/x-www-form-urlencoded"


@each({
    "bearer": f"-H 'authorization: bearer {SECRET}'",
    "another scheme": f"-H 'Authorization: Token {SECRET}'",
    "no scheme": f"-H 'Authorization: {SECRET}'",
    "basic": f"-H 'Authorization: Basic {base64.b64encode(f'ann:{SECRET}'.encode()).decode()}'",
    "user": f"-u ann:{SECRET} -H 'X-Api-Key: {SECRET}x'",
    "cookie": f"-b 'a=1; sid={SECRET}'",
    "a key": f"-H 'X-Partner-Key: {SECRET}'",
    "a random header": f"-H 'X-Thing: {SECRET}{SECRET}'",
    "query": f"--url-query key={SECRET}",
    "form": f"-d 'card[cvc]={SECRET}'",
    "json": f"""--json '{{"name": "a", "login": [{{"credentials": {{"id": "{SECRET}"}}}}]}}'""",
    "json in a text": f"""-d 'name=a&data={{"password": "{SECRET}"}}'""",
    "a url in the body": f"-d 'name=a&source=https://files.test/a?token={SECRET}'",
    "a jwt": f"-d 'name=a&proof=eyJhbGciOiJub25lIn0.eyJzdWIiOiIxIn0.{SECRET}'",
    "a prefixed key": f"-d 'name=a&repo=ghp_{SECRET}'",
    "a bot's url": f"-d 'name=a&source=https://chat.test/bot123456:{SECRET}/getFile'",
    "repeated elsewhere": f"-H 'X-Api-Key: {SECRET}' -H 'X-Note: is {SECRET}' -d 'name=a&b=call +12025550123 with {SECRET}'",
})
def test_credential_stays_out(bench, case):
    text = draft_of_curl(bench, f"curl -X POST https://live.example.org/things {case}").text
    assert SECRET not in text and "example.org" not in text and "YW5uO" not in text, text


def test_credential_in_the_url_stays_out(bench):
    made = draft_of_curl(bench, f"curl https://ann:{SECRET}@api.test/hooks/{SECRET[::-1] * 2}/messages -d text=a")
    assert made.variables == ["API_URL", "API_USER", "API_PASSWORD", "API_PATH"]
    assert SECRET not in made.text and SECRET[::-1] not in made.text


@each({
    "telegram": ("api.test/bot{}/sendMessage", "123456:ABC-DEF"),
    "slack": ("hooks.slack.test/services/T0001/B0001/{}", "XXXXXXXXXXXXXXXXXXXXXXXX"),
    "discord": ("api.test/api/webhooks/123456789012345678/{}/slack", SECRET * 5),
    "zapier": ("hooks.zapier.test/hooks/catch/123456/{}/", "oqzbwx"),
    "a webhook's uuid": ("api.test/webhook/{}", UUID),
    "a prefixed key": ("api.test/projects/{}/events -u ann:pw", "ghp_abcdefgh1234"),
    "a jwt": ("api.test/forms/{}/answers -u ann:pw", "eyJhbGciOiJub25lIn0.eyJzdWIiOiIxIn0."),
    "after its name": ("api.test/trigger/paid/with/key/{}", SECRET),
    "with no digit": ("api.test/v2/{}/events", "qWmZxKpLrTvBnHsDfGjYcUaE"),
    "an invitation": ("api.test/invites/{}/accept -u ann:pw", SECRET * 2),
    "all of the query": ("api.test/things?{}", SECRET * 2),
})
def test_token_in_the_url_is_a_secret(bench, case):
    url, token = case
    made = draft_of_curl(bench, f"curl https://{url.format(token)} -d text=a")
    assert token.lower() not in made.text.lower().replace("_", "") and token not in made.text, made.text
    server = bench.serve(reply({"id": "m1", "echo": token}, 201))
    env = environment(made.variables, server.url) | {made.variables[-1]: token}
    run = bench.kontrak("run", "api.yaml", "--only", "errors.no-internals", "-v", "--report", "run.har", env=env)
    assert unquote(server.requests[0].target).rstrip("=") == "/" + url.split()[0].partition("/")[2].format(token)
    assert "[redacted]" in run.stderr and token not in unquote(run.stdout + run.stderr + (bench.folder / "run.har").read_text())


@each({path: path for path in (
    f"/orders/{UUID}/items", "/orders/507f1f77bcf86cd799439011/items", "/payment_intents/pi_3MtwBwLkdIwHu7ix28a3tqPa/capture",
    f"/Accounts/AC{'0f' * 16}/Messages.json -u ann:pw", f"/webhooks/{UUID} -u ann:pw", "/webhooks/order-created",
    f"/sessions/{UUID}/items", "/auth/registrations", "/rpc/createPaymentIntentForCustomer", "/bots/42/task_list",
)})
def test_id_in_the_path_stays(bench, case):
    made = draft_of_curl(bench, f"curl https://api.test{case} -d text=a").has(f"path: {case.split()[0]}")
    assert "API_PATH" not in made.text


def test_draft_is_safe_to_repeat(bench):
    made = draft_of_curl(bench, """curl api.test/payouts --json '{"amount": 90000, "livemode": true, "phone": "+12025550123",
        "receipt": "ann@corp.com", "webhook_url": "https://corp.com/hook", "logo": "https://corp.com/a.png"}'""")
    made.has("amount: 1", "livemode: false", "phone: ${env.API_PHONE}", "webhook_url: ${callback_url}")
    assert "corp.com" not in made.text


@each({
    "an open quote": ("-d 'name=a", "request.txt:2:4: a quote"),
    "a command": ('-d "name=$(touch ran)"', "none is run"),
    "backticks": ("-d name=`touch ran`", "none is run"),
    "an unknown option": (f"--{SECRET} -d a=1", "request.txt:2:1: this option"),
    "another route": ("--resolve api.test:80:127.0.0.1 -d a=1", "--resolve"),
    "no value": ("-d", "-d needs a value"),
    "a read": ("-G -d a=1", "no POST or PUT"),
    "two writes": ("-d a=1; curl api.test -d a=2", "second POST"),
    "two addresses": (f"-d a=1 {SECRET}", "second URL"),
    "broken json": (f"--json '{{\"a\": {SECRET}'", "not valid JSON"),
    "xml": ("-H 'Content-Type: text/xml' -d '<a b=\"c\"/>'", "neither JSON nor a form"),
    "a missing file": ("-d @gone.json", "cannot read gone.json"),
    "a cookie jar": ("-b jar.txt -d a=1", "file of cookies"),
    "a line break in a header": (r"-H $'A: b\r\nC: d' -d a=1", "line break"),
    "curly quotes": ("-d “a=1”", "curly quote"),
})
def test_command_is_refused_without_its_line(bench, case):
    rest, cause = case
    name = bench.write("request.txt", f"curl api.test/things -u ann:{SECRET} \\\n{rest}".encode())
    run = bench.kontrak("init", "--curl", name).refuses(cause)
    assert run.stdout == "" and SECRET not in run.stderr and not (bench.folder / "ran").exists()


def test_other_refusals(bench):
    bench.kontrak("init", "--curl", bench.write("a.txt", "curl api.test/refunds -d charge=c1")).refuses("names no amount")
    bench.kontrak("init", "--curl", bench.write("b.txt", "Invoke-WebRequest -Uri x")).refuses("Copy as cURL")
    bench.kontrak("init", "--try").refuses("needs --curl")
    bench.kontrak("init", "--curl", "a.txt", "--openapi", "a.json").refuses("not both")


@each({
    "a bot's token": ("/bot{}/sendMessage", "123456:ABC-DEF", "123456:ABC-DEF"),
    "in a variable": ("/bot{}/sendMessage", "$BOT_TOKEN", "123456:ABC-DEF"),
    "padded, and last": ("/in/key/{}", f"{SECRET}+a==", f"{SECRET}+a=="),
    "escaped": ("/in/key/{}/events", f"{SECRET}%2Fa%3D", f"{SECRET}/a="),
})
def test_token_in_the_path_is_sent_as_the_command_has_it(bench, case):
    path, written, token = case
    server = bench.serve(reply({"id": "m1", "echo": token}, 201))
    made = draft_of_curl(bench, f'curl "{server.url}{path.format(written)}" -d text=a')
    env = environment(made.variables, server.url) | {name: token for name in made.variables if name != "API_URL"}
    run = bench.kontrak("run", "api.yaml", "--only", "errors.no-internals", "-v", "--report", "run.har", "--report", "run.json", env=env)
    wanted = path.format(written.replace("$BOT_TOKEN", token))
    assert server.requests[0].target == wanted
    server.requests.clear()
    tried = bench.kontrak("init", "--curl", bench.write("again.txt", f'curl "{server.url}{path.format(written)}" -d text=a'), "--try", env=env)
    assert server.requests[0].target == wanted
    shown = [made.text, run.stdout, run.stderr, tried.stdout, tried.stderr, bench.read("run.har"), bench.read("run.json"),
             bench.kontrak("validate", "api.yaml", "--print", env=env).exits(0).stdout]
    assert token not in unquote("".join(shown))
