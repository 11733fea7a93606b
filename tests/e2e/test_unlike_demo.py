"""Keys, errors and rate limits of APIs that are built unlike the demo, each correct and with one fault."""

import math
from urllib.parse import parse_qs, urlsplit

from support import each, only
from support.shop import Bucket, Shop

BY_REF = 'effects: {path: "/count/${ref}", count: $.count}'
BY_ID = 'effects: {path: "/count/${id}", count: $.count}'
GLOBAL = "effects: {path: /count, count: $.count}"
DRAIN = "hooks: {drain: {method: POST, path: /drain}}"
TENANTS = "auth: {bearer: first-tenant}\nidentities: {other_tenant: {bearer: second-tenant}}"
IN_200 = """
errors: {when: {json: {$.ok: false}}, code: $.error, malformed: {code: malformed}}
idempotency: {required: true, replay: 200, mismatch: {code: reused}, missing: {code: no_key}}
"""


def audit(bench, script, globs, probe=BY_REF, top="", body="json", rules=""):
    sections = [
        "limits: {settle: 1s, quiet: 50ms, duplicates: 4}",
        top,
        "" if "idempotency" in top else f"idempotency: {{required: true, {rules}}}",
        f'operations:\n  order:\n    request: {{path: /orders, {body}: {{ref: "${{ref}}", amount: 5}}}}\n    {probe}',
    ]
    return bench.run(bench.contract(bench.serve(script).url, *sections), *only(*globs.split()))


def from_query(request, body):
    return parse_qs(urlsplit(request.target).query).get("token", [None])[0]


def from_quotes(request, body):
    text = request.headers["Idempotency-Key"] or ""
    return text[1:-1] if text.startswith('"') and text.endswith('"') else None


STYLES = {
    "lagging effects": ({"lag": 0.3}, {}),
    "effects that need a drain": ({"lag": math.inf}, {"top": DRAIN}),
    "a global counter": ({}, {"probe": GLOBAL}),
    "a lagging global counter": ({"lag": 0.25}, {"probe": GLOBAL}),
    "a global counter that needs a drain": ({"lag": math.inf}, {"probe": GLOBAL, "top": DRAIN}),
    "a probe by id": ({}, {"probe": BY_ID}),
    "a form": ({}, {"body": "form"}),
    "a key in the body": ({"find_key": lambda request, body: body.get("token")}, {"rules": "key: $.token"}),
    "a key in a form": ({"find_key": lambda request, body: body.get("token")}, {"rules": "key: $.token", "body": "form"}),
    "a key in the query": ({"find_key": from_query}, {"rules": "key: {query: token}"}),
    "a quoted key": ({"find_key": from_quotes}, {"rules": "quoted: true"}),
    "202 in flight": ({"busy_for": 0.2}, {"rules": "in_flight: 202"}),
    "errors in 200s": ({"hides_status": True}, {"top": IN_200}),
    "set-up": ({}, {"probe": BY_REF + "\n    setup: [{method: POST, path: /carts, capture: {cart: $.cart}}]"}),
}


TRUST = "trust_responses: true"


@each({**STYLES, "a probe by id": ({}, {"probe": BY_ID, "top": TRUST}), "no probe": ({}, {"probe": "", "top": TRUST})})
def test_a_correct_api_passes(bench, style):
    habits, contract = style
    audit(bench, Shop(**habits), "idempotency.* errors.*", **contract).is_clean().exits(0)


@each(STYLES)
def test_a_second_charge_behind_one_id_is_found(bench, style):
    habits, contract = style
    contract = {**contract, "probe": BY_REF} if contract.get("probe") == BY_ID else contract
    audit(bench, Shop("charges-again", **habits), "idempotency.replay", **contract).finds({"idempotency.replay": "fail"})


@each({name: STYLES[name] for name in STYLES if "lagging" in name or "drain" in name})
def test_a_late_effect_of_a_refused_request_is_found(bench, style):
    habits, contract = style
    outcome = audit(bench, Shop("acts-without-key", **habits), "idempotency.key-required", **contract)
    outcome.finds({"idempotency.key-required": "fail"})


@each({f"{fault}, {name}": (fault, check, probe)
       for fault, check in [("cuts-keys", "idempotency.distinct-keys"), ("one-tenant", "idempotency.tenant-scope")]
       for name, probe in [("by ref", BY_REF), ("by id", BY_ID), ("no probe", "")]})
def test_two_intents_taken_for_one_are_found(bench, case):
    fault, check, probe = case
    audit(bench, Shop(fault), check, probe, TENANTS).finds({check: "fail"})


def test_an_error_in_a_200_is_no_replay(bench):
    outcome = audit(bench, Shop("refuses-repeats", hides_status=True), "idempotency.replay", top=IN_200)
    outcome.finds({"idempotency.replay": "fail"})


def limit(status=429):
    return f"rate_limit: {{operation: order, limit: 6, window: 600ms, limited: {status}}}"


@each({"429": (429, False), "503 with a date": (503, True), "403": (403, False)})
def test_a_bucket_that_counts_probes_too_passes(bench, case):
    status, gives_date = case
    audit(bench, Bucket(Shop(), 6, 0.6, status, gives_date), "rate.* idempotency.replay", top=limit(status)).is_clean().exits(0)


@each({"by ref": ("acts-anyway", BY_REF, "rate.no-effect", 0), "global": ("acts-anyway", GLOBAL, "rate.no-effect", 0),
       "lagging": ("acts-anyway", BY_REF, "rate.no-effect", 0.3), "fraction": ("fraction", "", "rate.retry-after", 0)})
def test_a_faulty_bucket_is_found(bench, case):
    fault, probe, check, lag = case
    audit(bench, Bucket(Shop(lag=lag), 6, 0.6, fault=fault), check, probe, limit()).finds({check: "fail"})


def test_a_stray_effect_is_not_taken_for_the_witness(bench):
    """Each effect lags far longer than `quiet`, and the counter cannot say whose has come."""
    outcome = audit(bench, Shop("charges-again", lag=0.6), "idempotency.canonical", GLOBAL, body="form")
    outcome.finds({"idempotency.canonical": "warn"})


def test_a_probe_by_id_cannot_clear_a_refused_request(bench):
    outcome = audit(bench, Bucket(Shop(), 6, 0.6, fault="acts-anyway"), "rate.no-effect", BY_ID, limit())
    assert outcome.finds({"rate.no-effect": "skip"}).check("rate.no-effect")["missing"] == "operations.order.effects"


def test_with_no_probe_ids_show_that_a_retry_ran_again(bench):
    outcome = audit(bench, Shop(find_key=lambda request, body: str(request.arrived)), "idempotency.lost-response", "")
    outcome.finds({"idempotency.lost-response": "fail"})


def test_two_operations_may_share_a_lagging_counter(bench):
    second = f'\n  gift:\n    request: {{path: /orders, json: {{ref: "${{ref}}", gift: 1}}}}\n    {GLOBAL}'
    audit(bench, Shop(lag=0.15), "idempotency.replay idempotency.operation-scope", GLOBAL + second).is_clean().exits(0)
