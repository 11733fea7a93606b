"""auth.login: its cookie jars, its failures and its secrets."""

import json
import sys

from support import Response, each, in_turn, only, reply
from support.desk import FORM, LOGIN, PASSWORD, TICKETS, Desk, cookies_of

PLAIN = "auth: {login: {steps: [{path: /app/login, json: {user: north}}]}}"


def audit(bench, desk, *checks, login=LOGIN, flags=()):
    desk.server = bench.serve(desk)
    return bench.run(bench.contract(desk.server.url, login, TICKETS), *only(*checks), *flags)


def setting(*cookies):
    return Response(200, b"{}", [("Set-Cookie", cookie) for cookie in cookies])


def gets(*requests):
    return "\n".join(f"- {{send: {{{request}}}, expect: {{status: 200}}}}" for request in requests)


def sent_cookies(server):
    return [(request.target, request.headers["Cookie"]) for request in server.requests]


class Redirects(Desk):
    refusal = Response(302, b"", [("Location", "/login?next=/tickets")])


class ComparesTheStart(Desk):
    def knows(self, request):
        return any(session[:18] == self.credential(request)[:18] for session in self.live)


class TakesAnyCookie(Desk):
    def knows(self, request):
        return bool(self.credential(request))


@each({
    "401": (Desk, "pass"),
    "redirect to the form": (Redirects, "pass"),
    "compares the start": (ComparesTheStart, "fail"),
    "only checks the CSRF token": (TakesAnyCookie, "fail"),
})
def test_a_session_is_required(bench, case):
    kind, verdict = case
    desk = kind()
    audit(bench, desk, "auth.required", "idempotency.replay").finds({"auth.required": verdict, "idempotency.replay": "pass"})
    assert desk.logins == 1
    writes = [request.headers for request in desk.server.requests if request.target == "/tickets"]
    assert {(bool(headers["Cookie"]), bool(headers["X-CSRF"]), headers["X-Requested-With"]) for headers in writes} == {
        (True, True, "XMLHttpRequest"), (False, False, None)}


@each({"the session": ("pass_id", "fail"), "the CSRF token": ("csrf", "pass"), "the language": ("lang", "pass")})
def test_only_the_session_may_not_be_echoed(bench, case):
    cookie, verdict = case

    class Echoes(Desk):
        def serve(self, request):
            answer = super().serve(request)
            return Response(answer.status, answer.body, [("X-Seen", cookies_of(request)[cookie]),
                                                       ("Set-Cookie", f"pass_id={self.credential(request)}")])

    audit(bench, Echoes(), "auth.no-echo").finds({"auth.no-echo": verdict})


def test_cookies_follow_their_path_and_lifetime(bench):
    server = bench.serve(in_turn(
        setting("near=1", "wide=2; Path=/; Domain=example.com", "__Host-s=3; Path=/; Secure",
                "old=4; Path=/; Expires=Thu, 01 Jan 2015 00:00:00 GMT"),
        Response(), setting("wide=; Path=/; Max-Age=0", "__Host-s=5; Path=/; Secure"), Response()))
    bench.scenario(server.url, gets("path: /app/a", "path: /apple", "path: /b"), top=PLAIN).exits(0)
    sent = [cookies_of(request) for request in server.requests]
    assert sent == [{}, {"near": "1", "wide": "2", "__Host-s": "3"}, {"wide": "2", "__Host-s": "3"}, {"__Host-s": "5"}], sent


def test_no_cookie_passes_between_identities_or_origins(bench):
    def log_in(request):
        return setting(f"sid={request.json()['user']}; Path=/") if request.body else Response()

    api, other = bench.serve(log_in), bench.serve(setting("sso=1; Path=/; Domain=127.0.0.1"))
    top = f"""
        auth: {{login: {{steps: [{{path: /login, json: {{user: north}}}}, {{url: "{other.url}/a"}}, {{url: "{other.url}/b"}}]}}}}
        identities:
          south: {{vars: {{who: south}}, login: {{steps: [{{path: /login, json: {{user: "${{who}}"}}}}]}}}}"""
    steps = gets("path: /1", "path: /2, as: south", "path: /3, as: nobody", f'url: "{other.url}/c"', "path: /4")
    bench.scenario(api.url, steps, top=top).exits(0)
    assert sent_cookies(api) == [("/login", None), ("/1", "sid=north"), ("/login", None), ("/2", "sid=south"),
                                 ("/3", None), ("/4", "sid=north")]
    assert sent_cookies(other) == [("/a", None), ("/b", "sso=1"), ("/c", None)]


def test_replicas_get_the_session(bench):
    desk = Desk()
    replicas = [bench.serve(desk), bench.serve(desk)]
    login = f"{LOGIN}\nreplicas: {json.dumps([replica.url for replica in replicas])}"
    audit(bench, desk, "idempotency.replay", login=login).finds({"idempotency.replay": "pass"})
    assert desk.logins == 1 and all(replica.requests for replica in replicas)


def test_a_command_may_give_a_code_and_a_login_a_token(bench):
    server = bench.serve(in_turn(reply({"pass": "tok-81c7aa"}), Response()))
    top = f"""
        auth:
          login:
            steps:
              - {{command: [{sys.executable}, -c, "print('c-493817')"], capture: {{code: $}}}}
              - {{path: /login, json: {{code: "${{code}}"}}, capture: {{pass: $.pass}}}}
            headers: {{Authorization: "Bearer ${{pass}}"}}"""
    bench.scenario(server.url, gets("path: /"), top=top).refuses("--allow-exec")
    assert not server.requests
    bench.scenario(server.url, gets("path: /"), "--allow-exec", top=top).exits(0)
    assert server.requests[0].json() == {"code": "c-493817"}
    assert server.requests[1].headers["Authorization"] == "Bearer tok-81c7aa"


def assert_hidden(bench, run, *secrets):
    for output in (run.stdout, run.stderr, bench.read("result.json")):
        for secret in secrets:
            assert secret not in output, f"{secret} leaked"


@each({
    "401": (reply({"error": "wrong"}, 401), "step 2 got 401"),
    "no cookie": (reply({}), "no value at the cookie csrf"),
    "the form again": (Response(200, FORM.encode(), [("Set-Cookie", "csrf=1")]), "asks for a password again"),
    "back to the form": (Response(302, b"", [("Location", "?error"), ("Set-Cookie", "csrf=1")]), "asks for a password again"),
})
def test_a_failed_login_is_tried_once_and_shown(bench, case):
    answer, cause = case
    desk = Desk()
    desk.refuse_login = lambda: answer
    own = "checks: [{id: own.check, steps: [{send: {path: /tickets}, expect: {status: 200}}]}]"
    checks = ["auth.required", "idempotency.replay", "own.check"]
    run = audit(bench, desk, *checks, login=LOGIN.replace(PASSWORD, "pw-wrong-17e2") + own)
    run.exits(3).finds(dict.fromkeys(checks, "inconclusive"))
    assert [request.target for request in desk.server.requests if request.method == "POST"] == ["/login"]
    for check in map(run.check, checks):
        assert "the login of auth failed" in check["message"] and cause in check["message"]
        assert check["evidence"][:2] == [1, 2]
    assert_hidden(bench, run, "pw-wrong-17e2", desk.issued[0], desk.issued[0][::-1])


def test_no_secret_of_a_login_is_shown(bench):
    class Blurts(Desk):
        def serve(self, request):
            return reply({"seen": f"visible {PASSWORD} {' '.join(self.issued)}"}, 500)

    desk = Blurts()
    run = audit(bench, desk, "idempotency.replay", flags=["--verbose"])
    assert "visible" in json.dumps(run.result["exchanges"])
    assert_hidden(bench, run, PASSWORD, *desk.issued)
    printed = bench.kontrak("validate", "--print", "api.yaml").exits(0).stdout
    assert "north" in printed and PASSWORD not in printed


@each({
    "a plain word": "form: {user: north, sandi: opensesame}",
    "nested": "json: {user: {name: north, sandi: opensesame}}",
    "in the query": "query: {user: north, sandi: opensesame}",
    "from a variable": "form: {user: north, sandi: '${word}'}",
    "from the environment": "form: {user: north, sandi: '${env.WORD}'}",
})
def test_a_password_is_hidden_under_any_name(bench, fields):
    server = bench.serve(reply({"wrong": "opensesame"}, 401))
    top = f"auth: {{login: {{steps: [{{path: /login, {fields}}}]}}}}"
    if "${word}" in fields:
        top += "\nvars: {word: opensesame}"
    env = {"WORD": "opensesame"}
    run = bench.scenario(server.url, gets("path: /"), top=top, env=env).exits(3)
    assert "north" in json.dumps(run.result["exchanges"])
    assert_hidden(bench, run, "opensesame")
    assert "opensesame" not in bench.kontrak("validate", "--print", "api.yaml", env=env).exits(0).stdout


def test_a_cookie_that_each_response_replaces_is_followed(bench):
    server = bench.serve(lambda request: setting(f"turn={len(server.requests)}; Path=/"))
    bench.scenario(server.url, "- {send: {path: /}, repeat: 200, expect: {status: 200}}", top=PLAIN).exits(0)
    assert [cookies_of(request)["turn"] for request in server.requests[1:]] == [str(n) for n in range(1, 201)]


def test_a_flood_of_cookies_is_cut_off(bench):
    server = bench.serve(lambda request: setting(*(f"c{len(server.requests)}x{n}=1; Path=/" for n in range(90))))
    bench.scenario(server.url, gets("path: /1", "path: /2", "path: /3"), top=PLAIN).exits(0)
    assert len(cookies_of(server.requests[-1])) == 150


@each({
    "no steps": ("{login: {steps: []}}", "must not be empty"),
    "a name that no step captures": ("{login: {steps: [{path: /}], headers: {A: '${csrf}'}}}", '"csrf" is not set'),
    "a bad pattern": ("{login: {steps: [{path: /, capture: {a: {regex: '('}}}]}}", "a regular expression"),
    "a step as another": ("{login: {steps: [{path: /, as: nobody}]}}", 'takes no "as"'),
    "two kinds": ("{login: {steps: [{path: /}]}, bearer: abcdef}", "keep one"),
})
def test_a_bad_login_is_a_file_error(bench, case):
    auth, words = case
    bench.kontrak("validate", bench.contract("http://127.0.0.1:8080", f"auth: {auth}")).refuses("api.yaml:3:", words)
