"""A correct API passes on a system that is slow, small or a little broken, and a faulty one still fails."""

import itertools
import threading
import time
import uuid
from collections import Counter
from email.utils import formatdate

from support import BAD_GATEWAY, DROP, Response, each, in_turn, only, reply
from support.gateway import forward_to
from support.keys import jwt
from support.timing import COMPANY_WAIT

LIMITS = "limits: {settle: 300ms, quiet: 20ms, duplicates: 10}"
PAY = """
operations:
  pay:
    request: {path: /pay, json: {reference: "${ref}", amount: 100}}
    effects: {path: "/count/${ref}", count: $.count}
"""
PLAIN_PAY = "operations: {pay: {request: {path: /pay, json: {amount: 1}}}}"
REPLAY, RACE = "idempotency.replay", "idempotency.concurrent"


class Payments:
    def __init__(self, *habits, work=0.0, padding=None, counts=None):
        self.habits, self.work, self.padding = habits, work, padding
        self.keys, self.lock, self.replays = {}, threading.Lock(), 0
        self.counts = Counter() if counts is None else counts

    def __call__(self, request):
        if request.method == "GET":
            return reply({"count": self.counts[request.target.rpartition("/")[2]]})
        key, reference = request.headers["Idempotency-Key"], request.json()["reference"]
        with self.lock:
            is_known = key in self.keys and "forgets" not in self.habits
            if not is_known and "race" not in self.habits:
                self.keys[key] = None
            self.replays += is_known
            acts_again = is_known and self.replays == 1 and "acts again once" in self.habits
            self.counts[reference] += acts_again or not is_known
        if not is_known:
            time.sleep(self.work)
            self.keys[key] = reply({"id": uuid.uuid4().hex, "lines": self.padding}, 201)
        elif self.keys[key] is None:
            return BAD_GATEWAY if "losers crash" in self.habits else Response(409)
        elif "replays crash" in self.habits:
            return BAD_GATEWAY
        return self.keys[key]


def noisy(api, period, first=0):
    """Each error in turn, both before and after the API has acted."""
    turns, errors = itertools.count(), itertools.cycle(itertools.product((BAD_GATEWAY, Response(503), Response(504), DROP), (True, False)))

    def script(request):
        if next(turns) % period != first:
            return api(request)
        error, has_acted = next(errors)
        if has_acted:
            api(request)
        return error

    return script


class Cap:
    """Takes `most` requests at once. A write keeps its place for a moment, and up to `wait` for another to be refused."""

    def __init__(self, api, most, refusal, wait=COMPANY_WAIT):
        self.api, self.refusal, self.wait, self.room = api, refusal, wait, threading.Semaphore(most)
        self.changed, self.refused = threading.Condition(), 0

    def __call__(self, request):
        with self.changed:
            before = self.refused
            if not self.room.acquire(blocking=False):
                self.refused += 1
                self.changed.notify_all()
                return self.refusal
        try:
            if request.method == "POST":
                with self.changed:
                    self.changed.wait_for(lambda: self.refused > before, self.wait)
                time.sleep(0.1)
            return self.api(request)
        finally:
            self.room.release()


def audit(bench, script, *checks, top=LIMITS):
    return bench.run(bench.contract(bench.serve(script).url, top, PAY), *only(*checks))


def notes(outcome):
    return " ".join(outcome.result["notes"])


def test_noise_is_counted_and_not_judged(bench):
    outcome = audit(bench, noisy(Payments(), 23), "idempotency.replay", "idempotency.concurrent", "idempotency.canonical")
    assert "background noise" in notes(outcome.exits(0))
    assert outcome.selected() == {REPLAY, RACE, "idempotency.canonical"}


def test_no_watcher_judges_noise(bench):
    def api(request):
        return reply({"code": "bad"}, 400) if request.body.endswith(b",") else reply({"id": uuid.uuid4().hex}, 201)

    contract = bench.contract(bench.serve(noisy(api, 1000)).url, "idempotency: false\nerrors: {code: $.code}", PLAIN_PAY)
    bench.run(contract, "--only", "errors.envelope").finds({"errors.envelope": "pass"})


def test_no_watcher_judges_noise_that_meets_two_tries_of_many_copies(bench):
    api, keys, lock = Payments(), Counter(), threading.Lock()

    def script(request):
        if request.body.endswith(b","):
            return reply({"code": "bad"}, 400)
        with lock:
            keys[key := request.headers["Idempotency-Key"]] += 1
            if key and keys[key] == 6 and sum(count >= 6 for name, count in keys.items() if name) <= 2:
                return BAD_GATEWAY
        answer = api(request)
        return reply({"code": "busy"}, 409) if answer.status == 409 else answer

    audit(bench, script, "errors.envelope", top=f"{LIMITS}\nerrors: {{code: $.code}}").finds({"errors.envelope": "pass"})


@each({"a replay": ("replays crash", REPLAY), "the losers of a race": ("losers crash", RACE)})
def test_an_error_that_comes_back_fails(bench, case):
    habit, check = case
    audit(bench, Payments(habit, work=0.2), check).finds({check: "fail"})


def test_a_second_effect_needs_no_confirmation(bench):
    api = Payments("acts again once")

    def script(request):
        before = api.replays
        answer = api(request)
        return BAD_GATEWAY if (before, api.replays) == (0, 1) else answer

    audit(bench, script, REPLAY).finds({REPLAY: "fail"})


def test_heavy_noise_leaves_no_pass(bench):
    audit(bench, noisy(Payments(), 4, first=3), REPLAY).exits(3).finds({REPLAY: "inconclusive"})


@each({"noise": (1, "pass"), "a fault": (1000, "fail")})
def test_a_users_write_is_tried_again_after_a_gateway_error(bench, case):
    errors, verdict = case
    server = bench.serve(in_turn(*[BAD_GATEWAY] * errors, Response(201)))
    bench.scenario(server.url, "- {send: {path: /x, json: {}}, expect: {status: 201}}").finds({"own.check": verdict})


def test_an_error_that_a_step_expects_is_taken_at_once(bench):
    server = bench.serve(Response(503))
    bench.scenario(server.url, "- {send: {path: /x}, expect: {status: 503}}").exits(0)
    assert len(server.requests) == 1


@each({"503": Response(503), "a reset": DROP})
def test_a_burst_that_is_turned_away_is_judged_by_the_rest(bench, refusal):
    outcome = audit(bench, Cap(Payments(), 4, refusal), RACE).finds({RACE: "pass"})
    assert "whatever their keys" in notes(outcome)
    audit(bench, Cap(Payments("race", work=0.2), 4, refusal), RACE).finds({RACE: "fail"})


@each({"correct": ((), "pass"), "faulty": (("acts again once",), "fail")})
def test_one_slow_worker_causes_no_timeout(bench, case):
    habits, verdict = case
    api, worker = Payments(*habits), threading.Lock()

    def script(request):
        with worker:
            time.sleep(0.1 if request.method == "POST" else 0)
            return api(request)

    audit(bench, script, RACE, top="limits: {settle: 300ms, quiet: 20ms, timeout: 3s, duplicates: 50}").finds({RACE: verdict})


def test_large_responses_cost_no_verdict(bench):
    lines = [{"n": n} for n in range(40000)]
    audit(bench, Payments(padding=lines), REPLAY, RACE).finds({REPLAY: "pass", RACE: "pass"})


def test_the_budget_follows_the_plan(bench):
    steps = "- {send: {path: /x}, repeat: 12000, expect: {status: 200}}"
    url = f"http://127.0.0.1:{bench.reserve_port()}"
    contract = bench.contract(url, "checks: [{id: own.check, steps: [" + steps[2:] + "]}]")
    assert "at most 48000 (the budget, which follows the plan)" in bench.kontrak("run", contract, "--dry-run").exits(0).stdout


def test_a_given_budget_is_a_cap_and_says_what_was_needed(bench):
    server = bench.serve()
    outcome = bench.scenario(server.url, "- {send: {path: /x}, repeat: 30, expect: {status: 200}}", top="limits: {max_requests: 9}")
    message = outcome.exits(3).check("own.check")["message"]
    assert "max_requests" in message and "it needs about 30" in message
    assert len(server.requests) == 9


@each({"shared keys": (True, "pass"), "keys in each process": (False, "fail")})
def test_copies_are_spread_over_replicas_behind_a_sticky_balancer(bench, case):
    is_shared, verdict = case
    first = Payments()
    replicas = [bench.serve(api) for api in (first, first if is_shared else Payments(counts=first.counts))]
    top = f"{LIMITS}\nauth: {{bearer: token-of-the-audit}}\nreplicas: [{replicas[0].url}, {replicas[1].url}]"
    outcome = audit(bench, first, REPLAY, RACE, top=top).finds({REPLAY: verdict, RACE: verdict})
    assert ("different replicas" in outcome.check(REPLAY)["message"]) != is_shared
    assert {request.headers["Authorization"] for request in replicas[1].requests} == {"Bearer token-of-the-audit"}


def test_a_fault_of_every_replica_is_not_blamed_on_their_number(bench):
    api = Payments("forgets")
    top = f"{LIMITS}\nreplicas: [{bench.serve(api).url}, {bench.serve(api).url}]"
    assert "replicas" not in audit(bench, api, REPLAY, top=top).finds({REPLAY: "fail"}).check(REPLAY)["message"]


class Limiter:
    """A sliding window, which gives its refusals in turn."""

    def __init__(self, *refusals, limit, window):
        self.refusals, self.limit, self.window = itertools.cycle(refusals), limit, window
        self.admitted, self.lock = [], threading.Lock()

    def __call__(self, request):
        with self.lock:
            if sum(at > time.monotonic() - self.window for at in self.admitted) >= self.limit:
                return next(self.refusals)
            self.admitted.append(time.monotonic())
            return reply({"id": uuid.uuid4().hex}, 201)


WAIT_A_SECOND = reply({}, 429, {"Retry-After": "1"})


@each({"the odd one": (61, "pass"), "a third": (3, "fail"), "a few in each storm": (8, "fail")})
def test_gateway_errors_in_a_storm(bench, case):
    period, verdict = case
    api = Limiter(*(BAD_GATEWAY if turn == 1 else WAIT_A_SECOND for turn in range(period)), limit=10, window=1)
    contract = bench.contract(bench.serve(api).url, PLAIN_PAY, "rate_limit: {operation: pay, limit: 10, window: 1s}")
    bench.run(contract, "--only", "rate.enforced").finds({"rate.enforced": verdict})


LIMITED = reply({}, 429, {"Retry-After": "0"})


@each({"a sound limiter": ([LIMITED], "pass"), "a limiter that gives 503s": ([Response(503)], "fail"),
       "one that gives some": ([LIMITED, Response(503)], "fail")})
def test_a_storm_that_meets_a_cap_is_sent_on_fewer_connections(bench, case):
    refusals, verdict = case
    limiter = Limiter(*refusals, limit=4, window=2)
    contract = bench.contract(bench.serve(Cap(limiter, 3, Response(503), wait=0)).url, PLAIN_PAY, "rate_limit: {operation: pay, limit: 4, window: 2s}")
    bench.run(contract, "--only", "rate.enforced").finds({"rate.enforced": verdict})


def test_no_watcher_judges_a_burst_that_a_cap_turns_away(bench):
    payments = Payments()

    def api(request):
        answer = Response(400) if request.body.endswith(b",") else payments(request)
        return Response(answer.status, answer.body, [("X-Request-Id", uuid.uuid4().hex)])

    outcome = audit(bench, Cap(api, 6, Response(503), wait=0), "trace.request-id", top=f"{LIMITS}\nrequest_id: {{header: X-Request-Id}}")
    outcome.finds({"trace.request-id": "pass"})


BRIEF_STATE = """
limits: {settle: 2s, quiet: 50ms}
idempotency: false
operations:
  pay:
    request: {path: /pay, json: {amount: 100}}
    read: {path: "/pay/${id}"}
    actions: {cancel: {request: {method: POST, path: "/pay/${id}/cancel"}, from: [pending], to: canceled}}
    lifecycle: {initial: [pending], transitions: {pending: [paid, canceled]}, settles_within: 2s}
"""


def test_an_action_is_tried_in_a_state_that_ends_before_a_read_shows_it(bench):
    states, reads = {}, Counter()

    def api(request):
        if request.target == "/pay":
            states[name := uuid.uuid4().hex] = "pending"
            return reply({"id": name, "status": "pending"}, 201)
        name = request.target.split("/")[2]
        if request.method == "POST" and states[name] != "pending":
            return reply({}, 409)
        if request.method == "POST":
            states[name] = "canceled"
        else:
            reads[name] += 1
            states[name] = states[name].replace("pending", "paid")
            if reads[name] == 1:
                return reply({}, 404)
        return reply({"id": name, "status": states[name]})

    bench.run(bench.contract(bench.serve(api).url, BRIEF_STATE), "--only", "lifecycle.actions").exits(0)
    assert "canceled" in states.values()


def test_a_gateway_that_responds_for_a_crashed_target_breaks_no_rule(bench):
    demo = bench.serve_demo()
    contract = bench.write("demo.yaml", demo.contract.replace(demo.url, bench.serve(forward_to(demo.url)).url))
    outcome = bench.run(contract, "--only", "dependency.crash", "--only", "trace.request-id")
    outcome.finds({"dependency.crash": "pass", "trace.request-id": "pass"})


def test_a_counter_in_each_replica_is_named(bench):
    urls = [bench.serve(Limiter(WAIT_A_SECOND, limit=10, window=1)).url for _ in range(3)]
    contract = bench.contract(urls[0], PLAIN_PAY, "rate_limit: {operation: pay, limit: 10, window: 1s}", f"replicas: {urls}")
    outcome = bench.run(contract, "--only", "rate.quota").finds({"rate.quota": "warn"})
    assert "different replicas" in outcome.check("rate.quota")["message"]


def readings(*values):
    return in_turn(*(reply({"seen": value}) for value in values))


@each({"a low count": ("count", 1, [1, 0, 1], "pass"), "a count that stays low": ("count", 1, [1, 0], "fail"),
       "a high count": ("count", 1, [1, 2, 1], "fail"), "an earlier value": ("value", "used", ["new", "used", "new", "used"], "pass"),
       "a value that stays old": ("value", "used", ["new", "used", "new"], "fail"),
       "a value that was never seen": ("value", "used", ["used", "void", "used"], "inconclusive")})
def test_a_users_probe_fails_on_no_single_old_reading(bench, case):
    key, wanted, values, verdict = case
    steps = f"- {{probe: {{path: /coupon, {key}: $.seen}}, expect: {{value: {wanted}}}}}"
    bench.scenario(bench.serve(readings(*values)).url, steps, top="limits: {settle: 300ms, quiet: 300ms}").finds({"own.check": verdict})


@each({"one winner": (1, "inconclusive"), "two winners": (2, "fail")})
def test_a_users_race_that_a_cap_thins_fails_only_for_a_fault(bench, case):
    winners, verdict = case
    turns, lock = Counter(), threading.Lock()

    def api(request):
        with lock:
            turns[request.target] += 1
            return Response(200 if turns[request.target] <= winners else 409)

    check = """
    checks:
      - id: own.check
        rounds: 2
        steps: [{send: {path: "/redeem/${ref}", json: {}}, repeat: 6, together: true, expect: {tally: {200: 1, 409: 5}}}]
    """
    server = bench.serve(Cap(api, 3, Response(503, b"<html>Unavailable</html>")))
    bench.run(bench.contract(server.url, check), "--only", "own.check").finds({"own.check": verdict})


def test_a_users_race_passes_under_a_cap_that_other_keys_meet_too(bench):
    steps = "- {call: pay, repeat: 8, together: true, expect: {tally: {201: {ge: 5}, 409: {le: 3}}}}"
    server = bench.serve(Cap(Payments(), 4, Response(503)))
    bench.scenario(server.url, steps, top=LIMITS + PAY).finds({"own.check": "pass"})


def test_a_read_that_is_turned_away_is_no_event_before_its_commit(bench):
    demo, reads = bench.serve_demo(), []
    forward = forward_to(demo.url)

    def gateway(request):
        if request.method == "GET" and request.target.startswith("/v1/payments/"):
            reads.append(request.target)
            if request.target == reads[0] and reads.count(reads[0]) <= 7:
                return Response(503, b"<html>Unavailable</html>")
        return forward(request)

    contract = bench.write("demo.yaml", demo.contract.replace(demo.url, bench.serve(gateway).url))
    assert bench.run(contract, "--only", "sender.after-commit").check("sender.after-commit")["verdict"] in ("pass", "inconclusive")
    assert reads.count(reads[0]) >= 7


def test_a_token_from_an_issuer_whose_clock_is_behind_is_kept(bench):
    def issuer(request):
        now = time.time() - 3600
        return reply({"access_token": jwt(exp=int(now) + 600)}, 200, {"Date": formatdate(now, usegmt=True)})

    tokens = bench.serve(issuer)
    auth = f"auth: {{oauth2: {{token_url: '{tokens.url}/token', client_id: a, client_secret: sec-5d1e77aa}}}}"
    bench.scenario(bench.serve().url, "- {send: {path: /x}, repeat: 3, expect: {status: 200}}", top=auth).exits(0)
    assert len(tokens.requests) == 1


RESTLESS = """
limits: {settle: 500ms, quiet: 20ms}
idempotency: false
operations:
  pay:
    request: {path: /pay, json: {amount: 100}}
    version: $.version
    read: {path: "/pay/${id}"}
    update: {method: PATCH, path: "/pay/${id}", json: {version: "${version}", note: gift}}
    lifecycle: {initial: [pending], transitions: {pending: [paid]}, settles_within: 2s}
"""


@each({"checked": (True, "pass"), "unchecked": (False, "fail")})
def test_a_stale_update_is_judged_at_rest_if_the_resource_always_moves_first(bench, case):
    checks_version, verdict = case
    payments = {}

    def api(request):
        if request.target == "/pay":
            name = uuid.uuid4().hex
            payments[name] = {"id": name, "status": "pending", "version": 1, "reads": 0}
            return reply(payments[name], 201)
        payment = payments[request.target.split("/")[2]]
        payment["reads"] += request.method == "GET"
        if payment["status"] == "pending" and (request.method == "PATCH" or payment["reads"] > 2):
            payment.update(status="paid", version=2)
            if request.method == "PATCH":
                return reply({}, 409)
        if request.method == "PATCH" and checks_version and request.json()["version"] != payment["version"]:
            return reply({}, 409)
        payment["version"] += request.method == "PATCH"
        return reply(payment)

    outcome = bench.run(bench.contract(bench.serve(api).url, RESTLESS), "--only", "lifecycle.stale-update")
    outcome.finds({"lifecycle.stale-update": verdict})


def test_a_senders_many_requests_outlast_noise_in_each_try(bench):
    demo = bench.serve_demo()
    contract = bench.write("demo.yaml", demo.contract.replace(demo.url, bench.serve(noisy(forward_to(demo.url), 13, 9)).url))
    bench.run(contract, "--only", "sender.backoff").finds({"sender.backoff": "pass"})
