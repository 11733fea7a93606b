"""kontrak in the place of a target's dependencies: designs that the demo lacks, the proxy, stubs and bad input."""

import http.client
import itertools
import json
import socket
import ssl
import threading
import time
import uuid

from support import BAD_GATEWAY, DROP, KONTRAK, Response, each, reply
from support.bench import own_check
from support.browser import Browser
from support.keys import P256, make_certificate

PROVIDER_KEY = "sk_test_9fQz27LmXw81RbTc"

CONTRACT = """
limits: {settle: 1s, quiet: 50ms}
idempotency: {lease: 2s}
dependencies:
  psp:
    listen: 127.0.0.1:PORT
    key: {header: Idempotency-Key}
    routes:
      charge: {method: POST, path: /v1/charges, status: 201, json: {id: "ch_${uuid()}"}}
      void: {method: POST, path: "/v1/charges/{id}/void", undoes: charge}
operations:
  create_order:
    request: {path: /orders, json: {reference: "${ref}"}}
    effects: {dependency: psp.charge}
"""


def call(port, target, body=None, headers=None, method="POST", tls=None, timeout=60):
    """The status and the JSON of a call to kontrak; a status of 0 if there was no response."""
    if tls:
        connection = http.client.HTTPSConnection("127.0.0.1", port, timeout=60, context=tls)
    else:
        connection = http.client.HTTPConnection("127.0.0.1", port, timeout=timeout)
    try:
        connection.request(method, target, body if isinstance(body, str) else json.dumps(body),
                           {"Content-Type": "application/json", "Authorization": f"Bearer {PROVIDER_KEY}", **(headers or {})})
        response = connection.getresponse()
        return response.status, json.loads(response.read() or "null")
    except (OSError, http.client.HTTPException):
        return 0, None
    finally:
        connection.close()


class Shop:
    """Makes one attempt at a charge for each request. Its `habits` say how it differs from a correct one."""

    def __init__(self, bench, *habits, gateway=lambda behind: behind):
        self.bench, self.habits, self.port = bench, habits, bench.reserve_port()
        self.orders, self.lock = {}, threading.Lock()
        self.url = bench.serve(gateway(self.respond)).url

    def audit(self, only, *layers):
        files = [self.bench.write(f"layer-{i}.yaml", layer) for i, layer in enumerate(layers)]
        return self.bench.run(self.bench.contract(self.url, CONTRACT.replace("PORT", str(self.port))), *files, "--only", only)

    def charge(self, order):
        key = str(uuid.uuid4()) if "new-keys" in self.habits else order["key"]
        body = {"reference": order["reference"]}
        if "anonymous" in self.habits:
            body = {}
        if "by-id" in self.habits:
            body = {"order": order["id"]}
        if "new-bodies" in self.habits:
            body["at"] = time.time()
        path = "/v2/payments" if "other-path" in self.habits else "/v1/charges"
        return call(self.port, path, body, {"Idempotency-Key": key}, timeout=0.3 if "impatient" in self.habits else 60)

    def work(self, order):
        status, _ = self.charge(order)
        if status == 0 and "voids" in self.habits:
            status, charge = self.charge(order)
            call(self.port, f"/v1/charges/{charge['id']}/void")
            status = 0
        if status == 201 or "other-path" in self.habits:
            order["status"] = "paid"
        elif "declines" in self.habits:
            order["status"] = "declined"
        elif "stores-errors" in self.habits:
            order["status"] = "broken"
        elif "queues" in self.habits:
            self.work(order)
        else:
            order["status"] = "new"

    def respond(self, request):
        if request.method == "GET":
            return reply(next(order for order in list(self.orders.values()) if request.target.endswith(order["id"])))
        with self.lock:
            fresh = {"id": f"ord_{uuid.uuid4().hex}", "key": uuid.uuid4().hex, "status": "new", **request.json()}
            order = self.orders.setdefault(request.headers.get("Idempotency-Key", fresh["id"]), fresh)
            is_mine = order["status"] == "new"
            if is_mine:
                order["status"] = "pending"
        if "queues" in self.habits:
            if is_mine:
                threading.Timer(0.02, self.work, [order]).start()
            return reply({"id": order["id"]}, 202)
        if is_mine:
            self.work(order)
        busy = 500 if "errs-when-busy" in self.habits else 503 if "unavailable-when-busy" in self.habits else 409
        return reply({"id": order["id"]}, {"paid": 201, "declined": 402, "pending": busy, "new": 502, "broken": 500}[order["status"]])


WITH_STATES = 'operations: {create_order: {read: {path: "/orders/${id}"}, failed: [declined]}}'
AT_LEAST_ONCE = "dependencies: {psp: {key: null, at_least_once: true}}"
SHORT_HOLD = "dependencies: {psp: {timeout: 500ms}}"
NOT_IDEMPOTENT = "operations: {create_order: {idempotency: false}}"


@each({
    "a retry by the caller": ((), "lost-response", (), "pass", ""),
    "a new key": (("new-keys",), "lost-response", (), "fail", "applied again, under another key"),
    "a new body": (("new-bodies",), "lost-response", (), "fail", "with another request"),
    "a decline of a charge": (("declines",), "lost-response", (), "fail", "told that nothing happened (402"),
    "a decline of no charge": (("declines",), "failure", (), "pass", ""),
    "a decline after a void": (("declines", "voids"), "lost-response", (), "pass", ""),
    "a queue": (("queues",), "lost-response", (), "pass", ""),
    "a queue with new keys": (("queues", "new-keys"), "lost-response", (), "fail", "2 effects"),
    "a failed state with no charge": (("queues", "declines"), "failure", (WITH_STATES,), "pass", ""),
    "a failed state with a charge": (("queues", "declines"), "lost-response", (WITH_STATES,), "fail", "the state declined"),
    "an undeclared failed state": (("queues", "declines"), "failure", (), "fail", "0 effects"),
    "calls with no ref": (("anonymous",), "lost-response", (), "pass", ""),
    "calls with no ref and new keys": (("anonymous", "new-keys"), "lost-response", (), "fail", "2 effects"),
    "calls with only the new id": (("by-id", "new-keys"), "lost-response", (), "fail", "2 effects"),
    "calls to another path": (("other-path",), "failure", (), "inconclusive", "/v2/payments (no route)"),
    "an error for a duplicate": (("errs-when-busy",), "overlap", (SHORT_HOLD,), "fail", "a duplicate got an error"),
    "a 503 for each duplicate": (("unavailable-when-busy",), "overlap", (SHORT_HOLD,), "fail", "a duplicate got an error"),
    "a stored error": (("stores-errors",), "failure", (), "pass", ""),
    "at least once": ((), "lost-response", (AT_LEAST_ONCE,), "skip", "at_least_once"),
    "no duplicates to send": ((), "overlap", (NOT_IDEMPOTENT,), "skip", "not idempotent"),
    "no retry to send": (("new-keys",), "lost-response", (NOT_IDEMPOTENT,), "pass", ""),
    "a crash that kills nothing": ((), "crash", ("hooks: {crash: {path: /orders, json: {reference: x}}}",), "inconclusive", "outlived"),
})
def test_design(bench, case):
    habits, name, layers, verdict, words = case
    run = Shop(bench, *habits).audit(f"dependency.{name}", *layers).finds({f"dependency.{name}": verdict})
    assert words in run.check(f"dependency.{name}")["message"]


def spoiling(is_spoilt, error=BAD_GATEWAY, after_acting=False):
    """A gateway that gives the error if `is_spoilt(order, copy)`. Both count from 0: the survey's order, the control's, and so on."""
    def gateway(behind):
        orders, numbers = {}, itertools.count()

        def respond(request):
            order, copies = orders.get(request.body) or orders.setdefault(request.body, (next(numbers), itertools.count()))
            if not is_spoilt(order, next(copies)):
                return behind(request)
            if after_acting:
                behind(request)
            return error

        return respond

    return gateway


@each({
    "the survey is lost": (("anonymous",), spoiling(lambda order, copy: order == 0), "lost-response", (), "pass"),
    "a duplicate is lost": ((), spoiling(lambda order, copy: copy == 1), "overlap", (SHORT_HOLD,), "pass"),
    "all duplicates of a try are lost": ((), spoiling(lambda order, copy: order == 2 and copy in (1, 2)), "overlap", (SHORT_HOLD,), "pass"),
    "all duplicates are throttled": ((), spoiling(lambda order, copy: copy in (1, 2), Response(429)), "overlap", (SHORT_HOLD,), "inconclusive"),
    "a response is reset": ((), spoiling(lambda order, copy: order == 2, DROP, True), "bounded", (), "pass"),
    "each response is reset": ((), spoiling(lambda order, copy: order >= 2, DROP, True), "bounded", (), "fail"),
    "errors amid a stored one": (("stores-errors",), spoiling(lambda order, copy: copy % 3 == 2), "failure", (), "pass"),
    "no retry, and a lost response": (("queues",), spoiling(lambda order, copy: order == 2 and copy == 0, after_acting=True),
                                      "lost-response", (NOT_IDEMPOTENT,), "pass"),
    "no retry, and a hidden response": (("declines",), spoiling(lambda order, copy: order == 2, after_acting=True),
                                        "lost-response", (NOT_IDEMPOTENT,), "fail"),
    "down after the fault": (("new-keys",), spoiling(lambda order, copy: order > 2 or copy > 0), "lost-response", (), "inconclusive"),
})
def test_behind_a_gateway(bench, case):
    habits, gateway, name, layers, verdict = case
    Shop(bench, *habits, gateway=gateway).audit(f"dependency.{name}", *layers).finds({f"dependency.{name}": verdict})


def test_no_watcher_judges_a_retry_that_was_turned_away_before_any_call(bench):
    refusals_due = {}

    def gateway(behind):
        def respond(request):
            if refusals_due.get(request.body):
                refusals_due[request.body] -= 1
                return Response(503, b"<html>Unavailable</html>")
            answer = behind(request) if request.body.endswith(b"}") else Response(400)
            if answer.status == 502:
                refusals_due.setdefault(request.body, 3)
            return Response(answer.status, answer.body, [("X-Request-Id", uuid.uuid4().hex)])

        return respond

    shop = Shop(bench, gateway=gateway)
    contract = bench.contract(shop.url, CONTRACT.replace("PORT", str(shop.port)), "request_id: {header: X-Request-Id}")
    bench.run(contract, "--only", "dependency.failure", "--only", "trace.request-id").finds({"trace.request-id": "pass"})
    assert refusals_due


def test_an_error_does_not_last_while_the_target_is_down(bench):
    is_back = threading.Event()

    def is_down(order, copy):
        if order > 3:
            is_back.set()
        return (order, copy) > (2, 0) and not is_back.is_set()

    Shop(bench, "new-keys", gateway=spoiling(is_down)).audit("dependency.lost-response").finds({"dependency.lost-response": "fail"})


def test_a_crash_that_comes_after_the_targets_timeout_is_no_pass(bench):
    hook = bench.serve(lambda request: time.sleep(0.6) or Response())
    layer = f"hooks: {{crash: {{method: POST, url: '{hook.url}'}}}}\ndependencies: {{psp: {{timeout: 200ms}}}}"
    run = Shop(bench, "impatient").audit("dependency.crash", layer).finds({"dependency.crash": "inconclusive"})
    assert "did not kill" in run.check("dependency.crash")["message"]


def test_a_finding_tells_and_draws_its_story(bench):
    run = Shop(bench, "new-keys").audit("dependency.lost-response").exits(1)
    check = run.check("dependency.lost-response")
    assert check["message"].endswith(
        "In order: the caller sent the request; psp.charge was applied, but its response was lost; the caller got 502; "
        "the caller sent the request again; psp.charge was applied again, under another key; the caller got 201")
    calls = [each for each in run.result["exchanges"] if each["id"] in check["evidence"] and "dependency" in each]
    assert [(each["dependency"], each["label"]) for each in calls] == [("psp.charge", "applied, response lost"), ("psp.charge", "applied")]
    bench.start(KONTRAK, "report", "result.json", "--report", "page.html").finish()
    assert PROVIDER_KEY not in run.stdout + bench.read("result.json") + bench.read("page.html")

    browser = Browser(bench)
    browser.open(bench.folder / "page.html")
    browser.value("document.querySelectorAll('details').forEach(each => each.open = true)")
    assert browser.shown(".story .party") == ["caller", "target", "psp"]
    assert browser.shown(".story g text") == ["the request", "psp.charge", "connection closed", "502", "the request again", "psp.charge", "201", "201"]


def test_a_stored_story_stays_text(bench):
    result = Shop(bench).audit("dependency.failure").result
    hostile = "<script>alert(1)</script>"
    story = [{"from": "target", "to": f"{hostile}{i}", "request": hostile, "note": hostile, "silence": hostile} for i in range(50)]
    next(check for check in result["checks"] if "story" in check)["story"] = story
    bench.kontrak("report", bench.write("edited.json", json.dumps(result)), "--report", "page.html").exits(0)
    assert hostile not in bench.read("page.html") and "Not all of it is drawn" in bench.read("page.html")


def test_at_least_once_allows_a_repeat_only_of_a_lost_response(bench):
    def steps(first):
        return own_check(f"""
            - {{stub: psp.charge, respond: [{first}, ok]}}
            - {{call: create_order, expect: {{status: [201, 502]}}}}
            - {{call: create_order, key: another-key}}
            - {{probe: create_order.effects, expect: {{value: 1}}}}""")

    Shop(bench).audit("own.check", AT_LEAST_ONCE, steps("lost")).finds({"own.check": "pass"})
    Shop(bench).audit("own.check", AT_LEAST_ONCE, steps("ok")).finds({"own.check": "fail"})


def relay(bench, dependency, calls, steps="- {send: {path: '/${ref}'}, expect: {status: 200}}", flags=()):
    """Audits a target that makes `calls(port, ref)` for each request. Returns the run, and what those calls got."""
    port, got = bench.reserve_port(), []

    def respond(request):
        got.extend(calls(port, request.target[1:]))
        return Response()

    top = f"limits: {{settle: 200ms, quiet: 20ms}}\ndependencies:\n  psp: {dependency}\n".replace("PORT", str(port))
    return bench.scenario(bench.serve(respond).url, steps, *flags, top=top), got


def test_a_route_responds_from_the_call(bench):
    routes = """{one: {path: '/c/{id}', json: {id: '${request.path.id}', q: '${request.query.q}', n: '${request.form.n}', none: '${request.json.x.y}'}},
                 search: {path: /c/search, status: 202}}"""
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    run, got = relay(bench, f"{{listen: '127.0.0.1:PORT', key: $.k, routes: {routes}}}", lambda port, ref: [
        call(port, "/c/a%20b?q=1", "n=5&k=one", form), call(port, "/c/other", "n=6&k=one", form),
        call(port, "/c/search"), call(port, "/c/a/b?token=hidden-in-a-query")])
    first = (200, {"id": "a b", "q": "1", "n": "5", "none": None})
    assert got[:3] == [first, first, (202, None)] and got[3][0] == 404
    assert [note for note in run.exits(0).result["notes"] if "/c/a/b" in note and "hidden" not in note]


def test_a_stub_scripts_only_its_own_intent(bench):
    steps = """
        - {stub: psp.charge, respond: [429, drop, lost, {delay: 10ms}, 503]}
        - send: {path: "/${ref}"}
        - {send: {path: "/${ref}"}, intent: other}
        - {probe: {dependency: psp.charge}, expect: {value: 2}}
        - {probe: {dependency: psp.charge}, intent: other, expect: {value: 6}}"""
    run, got = relay(bench, "{listen: '127.0.0.1:PORT', routes: {charge: {path: /c}}}",
                     lambda port, ref: [call(port, "/c", headers={"X-Order": ref})[0] for _ in range(6)], steps)
    run.exits(0)
    assert got == [429, 0, 0, 200, 503, 503] + [200] * 6


def test_a_stub_that_misses_its_call_is_no_pass(bench):
    steps = "- {stub: psp.charge, respond: [503]}\n- {send: {path: '/${ref}'}, expect: {status: 200}}"
    run, _ = relay(bench, "{listen: '127.0.0.1:PORT', routes: {charge: {path: /c}}}", lambda port, ref: [call(port, "/c")], steps)
    assert "met no call" in run.finds({"own.check": "inconclusive"}).check("own.check")["message"]


@each({"none wanted, none made": (0, 0, "pass"), "none wanted": (0, 1, "inconclusive"), "one wanted": (1, 1, "inconclusive")})
def test_calls_that_hold_no_id_are_not_counted_as_none(bench, case):
    wanted, made, verdict = case
    steps = f"- send: {{path: '/${{ref}}'}}\n- {{probe: {{dependency: psp.charge}}, expect: {{value: {wanted}}}}}"
    run, _ = relay(bench, "{listen: '127.0.0.1:PORT', routes: {charge: {path: /c}}}",
                   lambda port, ref: [call(port, "/c") for _ in range(made)], steps)
    run.finds({"own.check": verdict})


def test_a_stub_may_go_unmet_beside_another_intents_call(bench):
    port, has_called, has_ended = bench.reserve_port(), threading.Event(), threading.Event()

    def respond(request):
        if request.target.startswith("/calls/"):
            call(port, f"/c?for={request.target[7:]}")
            has_called.set()
            has_ended.wait(60)
        elif request.target == "/end":
            has_ended.set()
        else:
            has_called.wait(60)
        return Response()

    contract = bench.contract(bench.serve(respond).url, f"dependencies: {{psp: {{listen: '127.0.0.1:{port}', routes: {{charge: {{path: /c}}}}}}}}", """
        checks:
          - id: own.quiet
            steps: [{stub: psp.charge, respond: [503]}, {send: {path: /wait}, expect: {status: 200}}]
            finally: [{send: {path: /end}}]
          - id: own.calling
            steps: [{send: {path: "/calls/${ref}"}, expect: {status: 200}}]""")
    bench.run(contract, "--only", "own.*").finds({"own.quiet": "pass", "own.calling": "pass"})


def test_a_stalled_call_ends_with_its_case(bench):
    ended = threading.Event()

    def stall(port, ref):
        threading.Thread(target=lambda: call(port, f"/c?for={ref}") == (0, None) and ended.set()).start()
        return []

    steps = """
        - {stub: psp.charge, respond: [stall]}
        - send: {path: "/${ref}"}
        - {probe: {dependency: psp.charge}, expect: {value: {ge: 1}}}"""
    relay(bench, "{listen: '127.0.0.1:PORT', routes: {charge: {path: /c}}}", stall, steps,
          [bench.write("patient.yaml", "limits: {settle: 30s}")])[0].exits(0)
    assert ended.wait(30)


def test_the_proxy_forwards_only_to_upstream(bench):
    upstream = bench.serve(lambda request: reply({"saw": request.target}, 402 if "decline" in request.target else 201))
    other = bench.serve()
    steps = "- send: {path: '/${ref}'}\n- {probe: {dependency: psp.charge}, expect: {value: 1}}"
    run, got = relay(bench, f"{{listen: '127.0.0.1:PORT', upstream: '{upstream.url}/base/', routes: {{charge: {{path: /c}}}}}}", lambda port, ref: [
        call(port, f"{other.url}/c?a=1", {"ref": ref}), call(port, "/c?decline", {"ref": ref}),
        call(port, "/unrouted", headers={"Host": other.url[7:]}, method="PUT")], steps)
    run.exits(0)
    assert got == [(201, {"saw": "/base/c?a=1"}), (402, {"saw": "/base/c?decline"}), (201, {"saw": "/base/unrouted"})]
    assert not other.requests
    assert {(each.headers["Host"], each.headers["Authorization"]) for each in upstream.requests} == {(upstream.url[7:], f"Bearer {PROVIDER_KEY}")}
    assert "ref" in upstream.requests[0].json() and upstream.requests[2].method == "PUT"
    assert PROVIDER_KEY not in bench.read("result.json")


def test_an_upstream_with_no_response_gives_a_502(bench):
    upstream = bench.serve(DROP)
    run, got = relay(bench, f"{{listen: '127.0.0.1:PORT', upstream: '{upstream.url}', routes: {{charge: {{path: /c}}}}}}",
                     lambda port, ref: [call(port, "/c")[0]])
    assert got == [502] and "upstream got no response" in " ".join(run.result["notes"])


def test_an_oversized_call_leaves_no_verdict(bench):
    steps = "- send: {path: '/${ref}'}\n- {probe: {dependency: psp.charge}, expect: {value: 0}}"
    run, _ = relay(bench, "{listen: '127.0.0.1:PORT', routes: {charge: {path: /c}}}",
                   lambda port, ref: [call(port, "/c", ref + "x" * (2 << 20))], steps)
    run.finds({"own.check": "inconclusive"})


def test_https(bench):
    make_certificate(bench, "psp", algorithm=P256)
    tls = ssl.create_default_context(cafile=bench.folder / "psp.pem")
    _, got = relay(bench, "{listen: {address: '127.0.0.1:PORT', cert: psp.pem, key: psp.key}, routes: {charge: {path: /c}}}",
                   lambda port, ref: [call(port, "/c", tls=tls)])
    assert got == [(200, None)]


def test_an_address_in_use_is_refused_before_anything_is_sent(bench):
    target, taken = bench.serve(), bench.enter_context(socket.create_server(("127.0.0.1", 0)))
    bench.run(bench.contract(target.url, CONTRACT.replace("PORT", str(taken.getsockname()[1])))).refuses("api.yaml:8:", "cannot listen")
    assert not target.requests


@each({
    "an open brace": ("dependencies: {psp: {routes: {void: {path: '/v1/{id'}}}}", "{name} stands for a whole segment"),
    "any port": ("dependencies: {psp: {listen: '127.0.0.1:0'}}", "other than 0"),
    "twin routes": ("dependencies: {psp: {routes: {cancel: {path: '/v1/charges/{charge}/void'}}}}", "the same calls as psp.void"),
    "undoing nothing": ("dependencies: {psp: {routes: {void: {undoes: charges}}}}", 'did you mean "charge"'),
    "two responses": ("dependencies: {psp: {upstream: 'http://127.0.0.1:1'}}", "comes from upstream"),
    "an unknown part of a call": ("dependencies: {psp: {routes: {void: {json: '${request.body}'}}}}", "request.body"),
    "an unknown route": ("operations: {create_order: {effects: {dependency: psp.charges}}}", 'did you mean "psp.charge"'),
    "a probe of two kinds": ("operations: {create_order: {effects: {dependency: psp.charge, query: {a: 1}}}}", "cannot go with"),
    "failed with no read": ("operations: {create_order: {failed: [declined]}}", "read"),
    "a stub with no responses": ("checks: [{id: own, steps: [{stub: psp.charge}, {call: create_order}]}]", "needs respond"),
    "a stub of no route": ("checks: [{id: own, steps: [{stub: psp, respond: [ok]}, {call: create_order}]}]", "DEPENDENCY.ROUTE"),
    "an unknown response": ("checks: [{id: own, steps: [{stub: psp.charge, respond: [lose]}, {call: create_order}]}]", '"lost"'),
})
def test_bad_contract(bench, case):
    layer, words = case
    contract = bench.contract("http://127.0.0.1:1", CONTRACT.replace("PORT", "2"))
    bench.kontrak("validate", contract, bench.write("bad.yaml", layer)).refuses("bad.yaml:1:" if "upstream" not in layer else "api.yaml", words)


def test_dry_run_lists_the_addresses(bench):
    mail = "dependencies: {mail: {listen: '127.0.0.1:3', upstream: 'http://user:pass-4f2a9c1d@127.0.0.1:4/v3', routes: {send: {path: /send}}}}"
    contract = bench.contract("http://127.0.0.1:1", CONTRACT.replace("PORT", "2"))
    shown = bench.kontrak("run", contract, bench.write("mail.yaml", mail), "--dry-run").exits(0).stdout
    for line in ("  http://127.0.0.1:2  psp\n", "  http://127.0.0.1:3  mail, forwarded to its upstream\n", "  http://127.0.0.1:4\n"):
        assert line in shown
    assert "pass-4f2a9c1d" not in shown


def test_with_no_dependencies_the_group_does_not_apply(bench):
    run = bench.run(bench.contract(bench.serve().url, "operations: {make: {request: {path: /a, json: {}}}}"), "--only", "dependency.*")
    assert {(check["verdict"], check["reason"]) for check in run.result["checks"] if check["id"].startswith("dependency.")} == {("skip", "not-applicable")}
