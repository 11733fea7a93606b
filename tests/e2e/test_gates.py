"""levels, require, waivers and attestations."""

import datetime

from support import Response, each
from support.payments import CONTRACT, Payments

CHECKS = """
checks:
  - {id: cart.add, checklist: [release-7], steps: [{send: {path: /ok}, expect: {status: 200}}]}
  - {id: cart.pay, checklist: [contract-3], steps: [{send: {path: /broken}, expect: {status: 200}}]}
"""


def audit(bench, gates, *flags):
    server = bench.serve(lambda request: Response(200 if request.target == "/ok" else 500))
    return bench.run(bench.contract(server.url, CHECKS, gates), "--only", "cart.*", *flags)


def item(outcome, item_id):
    (found,) = [each for each in outcome.result["checklist"] if each["id"] == item_id]
    return found


@each({
    "should": ("levels: {cart.pay: should}", "warn", 0),
    "off": ("levels: {cart.pay: off}", "skip", 0),
    "a glob": ("levels: {'cart.*': should}", "warn", 0),
    "an id goes before a glob": ("levels: {cart.pay: must, 'cart.*': should}", "fail", 1),
})
def test_levels(bench, case):
    gates, verdict, status = case
    audit(bench, gates).exits(status).finds({"cart.pay": verdict, "cart.add": "pass"})


def test_a_built_in_should_can_be_raised(bench):
    server = bench.serve(Response(201, b'{"id": 1, "trace": "Traceback (most recent call last):"}'))
    words = (bench.contract(server.url, CONTRACT), "--only", "errors.no-internals")
    bench.run(*words).exits(0).finds({"errors.no-internals": "warn"})
    bench.run(*words, bench.write("gate.yaml", "levels: {errors.no-internals: must}")).exits(1)


@each({
    "levels": ("levels: {cart.pey: should}", 'did you mean "cart.pay"'),
    "require": ("require: ['carts.*']", "matches no check"),
    "a day that does not exist": ("waivers: [{check: cart.pay, reason: Soon, until: 2031-02-30}]", "no such day"),
    "no reason": ("waivers: [{check: cart.pay}]", "reason"),
    "no such item": ("attestations: {release-9: {by: Security}}", "release-8"),
})
def test_a_mistaken_gate_is_refused(bench, case):
    gates, cause = case
    audit(bench, gates).refuses("api.yaml:8:", cause)


@each({
    "deselected": ("require: ['cart.*']", ["--skip", "cart.pay"]),
    "off": ("require: [cart.pay]\nlevels: {cart.pay: off}", []),
    "not selected, and its key is missing": ("require: [rate.enforced]\nlevels: {cart.pay: should}", []),
})
def test_a_required_check_may_not_be_skipped(bench, case):
    gates, flags = case
    outcome = audit(bench, gates, *flags).exits(3)
    assert "is required" in outcome.stdout and outcome.result["verdict"] == "inconclusive"


@each({"a glob that has others": ("idempotency.[qc]*", 0), "its id": ("idempotency.query-scope", 3),
       "a group whose section is gone": ("dependency.*", 3)})
def test_a_required_check_that_does_not_apply(bench, case):
    glob, status = case
    layers = CONTRACT, "trust_responses: true", f"require: ['{glob}']"
    outcome = bench.run(bench.contract(bench.serve(Payments()).url, *layers), "--skip", "idempotency.lost-response").exits(status)
    assert outcome.check("idempotency.query-scope")["reason"] == "not-applicable"


def test_the_page_names_a_required_skip_after_one_that_does_not_apply(bench):
    refund = '  refund: {request: {path: /payments, json: {reference: "${ref}"}}}'
    contract = bench.contract(bench.serve(Payments()).url, CONTRACT + refund, "require: ['idempotency.q*']")
    outcome = bench.run(contract, "--only", "idempotency.query-scope@pay", "--report", "r.html").exits(3)
    assert [check.get("required") for check in outcome.checks("idempotency.query-scope")] == [None, True]
    assert '>required</span>' in bench.read("r.html").partition("</header>")[0]


def test_a_required_check_that_ran_satisfies_the_gate(bench):
    assert audit(bench, "require: [cart.add]", "--skip", "cart.pay").exits(0).check("cart.add")["required"]


def test_a_required_should_may_not_be_inconclusive(bench):
    gates = f"""
        checks:
          - {{id: cart.far, level: should, steps: [{{send: {{url: "http://127.0.0.1:{bench.reserve_port()}/"}}, expect: {{status: 200}}}}]}}
        """
    far = bench.write("far.yaml", gates)
    audit(bench, "", far, "--skip", "cart.pay").exits(0).finds({"cart.far": "inconclusive"})
    audit(bench, "require: [cart.far]", far, "--skip", "cart.pay").exits(3)


def day(offset):
    return (datetime.datetime.now(datetime.timezone.utc) + datetime.timedelta(days=offset)).date()


def test_a_current_waiver_covers_a_failure_but_not_its_checklist_item(bench):
    outcome = audit(bench, f"waivers: [{{check: 'cart.*', reason: Mended next week, until: {day(1)}}}]", "--strict")
    outcome.exits(0).finds({"cart.pay": "waived", "cart.add": "pass"})
    assert outcome.check("cart.pay")["waiver"] == {"reason": "Mended next week", "until": str(day(1))}
    assert item(outcome, "contract-3")["status"] == "partial"
    assert outcome.result["notes"] == []


def test_an_expired_waiver_waives_nothing(bench):
    outcome = audit(bench, f"waivers: [{{check: cart.pay, reason: Old, until: {day(-1)}}}]").exits(1)
    assert outcome.result["waivers"][0]["status"] == "expired" and "expired" in outcome.stdout


@each({
    "its last day": ("secrets: ['2020']\nwaivers: [{check: cart.pay, reason: Since 2020, until: 2020-01-31}]", 1),
    "its check": ("secrets: [pay]\nwaivers: [{check: cart.pay, reason: Since pay}]", 0),
})
def test_a_weak_secret_does_not_change_what_a_waiver_covers(bench, case):
    gates, status = case
    assert audit(bench, gates).exits(status).result["waivers"][0]["reason"] == "Since [redacted]"


def test_an_unused_waiver_is_reported(bench):
    outcome = audit(bench, "waivers: [{check: cart.add, reason: Stale}]", "--skip", "cart.pay").exits(0)
    assert outcome.result["waivers"][0]["status"] == "unused" and "cart.add is unused" in outcome.stdout


@each({"its subject": ("pay", "waived", 0), "another": ("refund", "fail", 1)})
def test_a_waiver_covers_only_its_subject(bench, case):
    subject, verdict, status = case
    waiver = f"waivers: [{{check: idempotency.replay, subject: {subject}, reason: Known}}]"
    contract = bench.contract(bench.serve(Payments(remembers_keys=False)).url, CONTRACT, waiver)
    bench.run(contract, "--only", "idempotency.replay").exits(status).finds({"idempotency.replay": verdict})


def test_a_waiver_does_not_cover_doubt(bench):
    contract = bench.contract(f"http://127.0.0.1:{bench.reserve_port()}", CHECKS, "waivers: [{check: '*', reason: All}]")
    bench.run(contract).exits(3).finds({"cart.pay": "inconclusive"})


def test_an_attestation_answers_only_an_untested_item(bench):
    outcome = audit(bench, """
        attestations:
          release-1: {by: Security, date: 2030-01-31, evidence: The vault's policy}
          contract-3: {by: Optimist}
        """).exits(1)
    assert item(outcome, "release-1")["status"] == "attested"
    assert item(outcome, "release-1")["attestation"] == {"by": "Security", "date": "2030-01-31", "evidence": "The vault's policy"}
    assert item(outcome, "contract-3")["status"] == "fail"
