"""The rate checks on limiters that are subtly faulty, or correct in an odd way."""

import threading
import time
from collections import Counter
from dataclasses import dataclass, field, replace
from urllib.parse import unquote

from support import each, reply
from support.shop import Shop

LIMIT = 6
CONTRACT = """
limits: {settle: 300ms, quiet: 20ms}
auth: {bearer: first-tenant}
identities: {other_tenant: {bearer: second-tenant}}
idempotency: {required: true}
operations:
  order:
    request: {path: /orders, json: {ref: "${ref}"}}
    effects: {path: "/count/${ref}", count: $.count}
"""


@dataclass
class Limiter:
    """Counts until it has been left alone for most of a window, so that a busy machine moves no edge."""

    window: float = 1
    limit: int = LIMIT
    counts_by: object = lambda request: ""
    headers: object = lambda left: {}
    edge_in_storm: bool = False
    refusal: object = lambda past, answer: answer
    hits: Counter = field(default_factory=Counter)

    def __post_init__(self):
        self.shop, self.lock, self.last, self.rests = Shop(), threading.Lock(), 0, 0

    def __call__(self, request):
        if request.method == "GET":
            return self.shop(request)
        name = (request.headers["Authorization"], self.counts_by(request))
        with self.lock:
            if time.monotonic() - self.last > 0.9 * self.window:
                self.rests += bool(self.last)
                self.hits.clear()
            if self.edge_in_storm and self.rests == 1 and self.hits[name] == self.limit:
                self.edge_in_storm = False
                self.hits.clear()
            self.hits[name] += 1
            self.last, left = time.monotonic(), self.limit - self.hits[name]
        if left < 0:
            return self.refusal(-left, reply({}, 429, {"Retry-After": str(self.window), **self.headers(left)}))
        response = self.shop(replace(request, target="/" + unquote(request.target).strip("/")))
        response.headers += self.headers(left).items()
        return response


def audit(bench, limiter, only):
    section = f"rate_limit: {{operation: order, limit: {LIMIT}, window: {limiter.window}s, per: tenant}}"
    return bench.run(bench.contract(bench.serve(limiter).url, CONTRACT, section), "--only", only)


def test_the_checks_share_their_waits(bench):
    limiter = Limiter(window=2)
    outcome = audit(bench, limiter, "rate.*").exits(0)
    assert outcome.finds({"rate.headers": "skip"}).check("rate.headers")["reason"] == "not-applicable"
    assert len(outcome.selected()) == 8
    assert limiter.rests <= 4


@each({"twice the limit": ({"limit": 2 * LIMIT}, "warn"), "a third": ({"limit": 2}, "warn"), "half": ({"limit": 3}, "pass"),
       "one more": ({"limit": LIMIT + 1}, "pass"), "the edge of a window": ({"edge_in_storm": True}, "pass")})
def test_quota(bench, case):
    habits, verdict = case
    audit(bench, Limiter(window=3, **habits), "rate.quota").finds({"rate.quota": verdict})


def deep_in_the_storm(odd):
    return {"refusal": lambda past, answer: odd if past % 5 == 4 else answer}


@each({
    "some refusals are 500s": (deep_in_the_storm(reply({}, 500)), "enforced", "fail"),
    "some refusals are 403s": (deep_in_the_storm(reply({}, 403)), "enforced", "fail"),
    "some refusals give no wait": (deep_in_the_storm(reply({}, 429)), "retry-after", "fail"),
    "some waits are negative": (deep_in_the_storm(reply({}, 429, {"Retry-After": "-1"})), "retry-after", "fail"),
    "some waits are fractions": (deep_in_the_storm(reply({}, 429, {"Retry-After": "0.5"})), "retry-after", "fail"),
    "a count is not a number": ({"headers": lambda left: {"X-RateLimit-Remaining": "NaN"}}, "headers", "warn"),
    "a count wraps around": ({"headers": lambda left: {"X-RateLimit-Limit": "6", "X-RateLimit-Remaining": str(left % 2**32)}}, "headers", "warn"),
})
def test_limiter_that_is_only_mostly_sound(bench, case):
    habits, name, verdict = case
    audit(bench, Limiter(**habits), f"rate.{name}").finds({f"rate.{name}": verdict})


FORMS = {
    "draft 10": lambda left: {"RateLimit-Policy": f'"a,day";q=900;w=86400, "burst";q={LIMIT};w=1', "RateLimit": f'"a,day";r=800, "burst";r={left};t=1'},
    "draft 7": lambda left: {"RateLimit": f"limit={LIMIT}, remaining={left}, reset=1"},
    "draft 6": lambda left: {"RateLimit-Policy": f"{LIMIT};w=1", "RateLimit-Remaining": str(left)},
    "by the minute": lambda left: {"x-rate-limit-limit-minute": str(LIMIT), "x-rate-limit-remaining-minute": str(left)},
}
COUNTS = {"sound": (lambda left: max(left, 0), "pass"), "one too high": (lambda left: max(left + 1, 0), "warn"), "negative": (int, "warn")}


@each({f"{form}, {count}": (FORMS[form], *COUNTS[count]) for form in FORMS for count in COUNTS})
def test_remaining_count(bench, case):
    form, count, verdict = case
    audit(bench, Limiter(headers=lambda left: form(count(left))), "rate.headers").finds({"rate.headers": verdict})


WAYS = {
    "another X-Forwarded-For": lambda request: request.headers["X-Forwarded-For"],
    "another X-Real-IP": lambda request: request.headers["X-Real-IP"],
    "another Forwarded": lambda request: request.headers["Forwarded"],
    "a last slash": lambda request: request.target.endswith("/"),
    "a percent-encoded letter": lambda request: "%" in request.target,
}


@each({name: name for name in WAYS})
def test_each_way_around_the_limit_is_named(bench, name):
    outcome = audit(bench, Limiter(window=10, counts_by=WAYS[name]), "rate.bypass").finds({"rate.bypass": "warn"})
    assert [finding["case"] for finding in outcome.check("rate.bypass")["findings"]] == [name]


def test_a_tenant_that_had_used_up_its_own_limit_is_not_taken_for_a_shared_one(bench):
    limiter = Limiter(window=2)
    limiter.hits["Bearer second-tenant", ""], limiter.last = LIMIT, time.monotonic()
    audit(bench, limiter, "rate.isolation").finds({"rate.isolation": "pass"})


def test_a_storm_that_the_budget_stops_blames_nobody(bench):
    section = f"rate_limit: {{operation: order, limit: {LIMIT}, window: 1s}}"
    contract = bench.contract(bench.serve(Limiter()).url, CONTRACT.replace("quiet: 20ms", "max_requests: 20"), section)
    bench.run(contract, "--only", "rate.*").finds({"rate.enforced": "inconclusive", "rate.quota": "inconclusive"})


class BatchedCounter:
    """Its workers all read the count before any raises it. The batch that reaches the limit waits until it is full."""

    def __init__(self, limit, workers, window):
        self.limit, self.workers, self.window = limit, workers, window
        self.changed, self.batch, self.count, self.last = threading.Condition(), [], 0, 0

    def __call__(self, request):
        with self.changed:
            if time.monotonic() - self.last > 0.9 * self.window:
                self.count = 0
            self.last = time.monotonic()
            if self.count >= self.limit:
                return reply({}, 429, {"Retry-After": str(self.window)})
            batch = self.batch
            batch.append(request)
            if len(batch) < self.workers:
                self.changed.wait_for(lambda: self.batch is not batch, 0.05)
                if self.count + len(batch) >= self.limit:
                    self.changed.wait_for(lambda: self.batch is not batch, self.window)
            if self.batch is batch:
                self.count, self.batch = self.count + len(batch), []
                self.changed.notify_all()
            return reply({"id": self.count}, 201)


def test_a_counter_that_is_read_and_raised_in_batches_goes_over(bench):
    """Its workers number what a storm finds left after one request, so whole batches would end just at the limit."""
    server = bench.serve(BatchedCounter(limit=20, workers=19, window=3))
    contract = bench.contract(server.url, "operations: {pay: {request: {path: /pay, json: {amount: 1}}}}",
                              "rate_limit: {operation: pay, limit: 20, window: 3s}")
    bench.run(contract, "--only", "rate.quota").finds({"rate.quota": "warn"})
