"""--baseline, --failed, CHECK@SUBJECT, and the command that runs a finding again."""

import json
import shlex

from support import DROP, KONTRAK, Response, each
from support.keys import make_key
from support.payments import CONTRACT, Payments

CHECKS = """
checks:
  - id: cart.pay
    cases: [{title: card, name: card}, {title: cash, name: cash}, {title: coupon, name: coupon}]
    steps: [{send: {path: "/${case.name}"}, expect: {status: 200}}]
  - {id: cart.add, steps: [{send: {path: /add}, expect: {status: 200}}]}
"""

REFUND = """\
  refund:
    request:
      path: /payments
      json: {reference: "${ref}", amount: 5}
"""


class Shop:
    def __init__(self, bench, *broken, top=""):
        self.bench, self.broken, self.silent = bench, set(broken), set()
        self.server = bench.serve(self.answer)
        self.contract = bench.contract(self.server.url, CHECKS, top)

    def answer(self, request):
        name = request.target.lstrip("/")
        if name in self.silent:
            return DROP
        return Response(500 if name in self.broken else 200)

    def run(self, *flags):
        return self.bench.run(self.contract, "--only", "cart.*", *flags)

    def save(self, *flags, name="old.json"):
        self.bench.write(name, json.dumps(self.run(*flags).result))
        return name


def standings(outcome):
    return {kind: [each["id"] for each in outcome.result["baseline"][kind]] for kind in ("new", "known", "fixed")}


@each({
    "a conflict that the baseline never met": ((200, b""), 409, "known"),
    "a conflict that held in the baseline": ((409, b"busy"), 409, "new"),
    "a server error that the baseline never met": ((200, b""), 500, "new"),
})
def test_a_watchers_case_that_comes_by_chance(bench, case):
    before, status, standing = case
    trace = b"Traceback (most recent call last)"
    answers = {"/missing": (404, trace), "/pay": before}
    server = bench.serve(lambda request: Response(*answers[request.target]))
    contract = bench.contract(server.url, """
checks:
  - id: own.visit
    steps: [{send: {path: /missing}, expect: {status: 404}}, {send: {path: /pay}, expect: {status: [2xx, 4xx, 5xx]}}]
""")
    old = bench.write("old.json", json.dumps(bench.run(contract).finds({"errors.no-internals": "warn"}).result))
    answers["/pay"] = (status, trace)
    watcher = bench.run(contract, "--baseline", old).check("errors.no-internals")
    assert len(watcher["findings"]) == 2 and watcher["baseline"] == standing


def test_known_findings_are_waived(bench):
    shop = Shop(bench, "card", "cash", "add")
    old = shop.save()
    shop.broken = {"card"}
    outcome = shop.run("--baseline", old).exits(0).finds({"cart.pay": "waived", "cart.add": "pass"})
    assert outcome.check("cart.pay")["waiver"] == {"reason": "baseline"}
    assert standings(outcome) == {"new": [], "known": ["cart.pay"], "fixed": ["cart.add"]}
    assert "KNOWN" in outcome.stdout and "FIXED" in outcome.stdout and "0 new, 1 known, 1 fixed" in outcome.stdout


@each({"a case": ("coupon", "cart.pay"), "a check": ("add", "cart.add")})
def test_what_is_new_fails(bench, case):
    path, check = case
    shop = Shop(bench, "card")
    old = shop.save()
    shop.broken.add(path)
    reports = ["--report", "r.md", "--report", "r.html", "--report", "r.xml"]
    outcome = shop.run("--baseline", old, *reports).exits(1).finds({check: "fail"})
    assert standings(outcome)["new"] == [check]
    assert f"**new:** `{check}`" in bench.read("r.md") and f"new: {check}" in bench.read("r.xml")
    assert '<span class="tag">new</span>' in bench.read("r.html")


@each({"all that was known": {"card", "cash"}, "a case beside a known one": {"cash"}})
def test_what_is_inconclusive_is_not_waived(bench, silent):
    shop = Shop(bench, "card", "cash")
    old = shop.save()
    shop.silent = silent
    outcome = shop.run("--baseline", old).exits(3).finds({"cart.pay": "inconclusive"})
    assert outcome.result["baseline"]["fixed"] == outcome.result["baseline"]["gone"] == []
    assert "got no response" in outcome.stdout


def test_a_warning_does_not_cover_a_failure(bench):
    shop = Shop(bench, "card")
    old = shop.save(bench.write("soft.yaml", "levels: {cart.pay: should}"))
    shop.run("--baseline", old).exits(1)


def gate(bench, contract, only, change):
    """Saves a baseline, holds the same faults to it, and then those that there are after the change."""
    bench.run(contract, "--only", only, "--report", "old.json")
    bench.run(contract, "--only", only, "--baseline", "old.json").exits(0).finds({only: "waived"})
    change()
    return bench.run(contract, "--only", only, "--baseline", "old.json")


@each({"another status": ({"/b": 200}, "success in step 2"), "an earlier step": ({"/a": 404}, "status 404 in step 1"),
       "a crash": ({"/b": 500}, "server error in step 2")})
def test_a_known_case_that_breaks_in_another_way_is_new(bench, case):
    change, symptom = case
    statuses = {"/a": 200, "/b": 404}
    steps = "[{send: {path: /a}, expect: {status: 200}}, {send: {path: /b}, expect: {status: 403}}]"
    contract = bench.contract(bench.serve(lambda request: Response(statuses[request.target])).url, f"checks: [{{id: mine, steps: {steps}}}]")
    outcome = gate(bench, contract, "mine", lambda: statuses.update(change)).exits(1)
    assert outcome.check("mine")["findings"][0]["new_symptoms"] == [symptom] and symptom in outcome.stdout
    bench.kontrak("report", "old.json", bench.write("new.json", json.dumps(outcome.result)), "--report", "both.json").exits(1)
    for result in ("old.json", "new.json"):
        bench.kontrak("report", result, "--baseline", "both.json").exits(0)


@each({"in turn": "idempotency.replay", "in a race": "idempotency.concurrent"})
def test_a_second_effect_does_not_hide_behind_a_wrong_status(bench, check):
    payments, keys = Payments(), {}

    def refuse_duplicates(request):
        if request.method == "POST" and payments.remembers_keys and keys.setdefault(request.headers["Idempotency-Key"], request) is not request:
            return Response(400)
        return payments(request)

    contract = bench.contract(bench.serve(refuse_duplicates).url, CONTRACT)
    outcome = gate(bench, contract, check, lambda: setattr(payments, "remembers_keys", False)).exits(1)
    assert outcome.check(check)["findings"][0]["new_symptoms"] == ["extra effect"]


def test_the_moments_of_a_hang_up_are_one_case(bench):
    contract = bench.contract(bench.serve(Payments(remembers_keys=False)).url, CONTRACT)
    outcome = bench.run(contract, "--only", "idempotency.lost-response").exits(1)
    assert len(outcome.check("idempotency.lost-response")["findings"]) == 1
    assert "hung up at once" in [each.get("label") for each in outcome.result["exchanges"]]


def test_cases_with_one_title_are_told_apart(bench):
    shop = Shop(bench, "card")
    shop.contract = bench.contract(shop.server.url, CHECKS.replace("title: cash", "title: card"))
    old = shop.save()
    shop.broken.add("cash")
    findings = shop.run("--baseline", old).exits(1).check("cart.pay")["findings"]
    assert {each["case"]: each["baseline"] for each in findings} == {"card": "known", "card (case 2)": "new"}


def test_a_baseline_does_not_outlast_a_waiver(bench):
    shop = Shop(bench, "card")
    old = shop.run(bench.write("gate.yaml", "waivers: [{check: cart.pay, reason: Soon, until: 2999-01-01}]")).result
    shop.run("--baseline", bench.write("old.json", json.dumps(old))).exits(0)
    shop.run("--baseline", bench.write("old.json", json.dumps(old).replace("2999-", "2001-"))).exits(1)


def test_a_result_without_findings_serves_by_check_and_subject(bench):
    shop = Shop(bench, "card")
    old = shop.run().result
    for check in old["checks"]:
        check.pop("findings", None)
    shop.broken = {"cash"}
    shop.run("--baseline", bench.write("old.json", json.dumps(old))).exits(0).finds({"cart.pay": "waived"})
    shop.broken = {"add"}
    shop.run("--baseline", "old.json").exits(1)


def test_report_puts_its_baseline_in_place_of_the_results_own(bench):
    shop = Shop(bench)
    clean = shop.save(name="clean.json")
    shop.broken = {"card"}
    old = shop.save()
    waived = shop.save("--baseline", old, name="waived.json")
    bench.kontrak("report", old, "--baseline", old).exits(0)
    bench.kontrak("report", waived).exits(0)
    bench.kontrak("report", waived, "--baseline", clean).exits(1)


def test_shards_keep_their_baseline_when_merged(bench):
    shop = Shop(bench, "card", "add")
    old = shop.save()
    shards = [shop.save("--baseline", old, "--shard", f"{i}/2", name=f"{i}.json") for i in (1, 2)]
    merged = bench.kontrak("report", *shards, "--report", "result.json").exits(0)
    assert standings(merged) == {"new": [], "known": ["cart.pay", "cart.add"], "fixed": []}


def test_a_certificate_shows_what_a_baseline_waived(bench):
    shop = Shop(bench, "card")
    waived = shop.save("--baseline", shop.save(), name="waived.json")
    make_key(bench, "key")
    bench.write("signed.json", bench.kontrak("certify", waived, "--key", "key.pem").exits(0).stdout)
    words = ("verify", "signed.json", "--key", "key.pub.pem")
    shown = bench.kontrak(*words).exits(0).stdout
    assert "1 check waived" in " ".join(shown.split()) and "cart.pay: baseline" in shown
    policy = bench.write("policy.yaml", "kontrak: 1\nrequire: [cart.pay]\n" + CHECKS)
    assert "was waived" in bench.kontrak(*words, "--policy", policy).exits(1).stderr


def test_a_wrong_baseline_is_refused_before_anything_is_sent(bench):
    shop = Shop(bench, "card", top="name: shop")
    old = shop.save()
    sent = len(shop.server.requests)
    shop.run("--baseline", "none.json").refuses("none.json")
    shop.run("--baseline", bench.write("other.json", "{}")).refuses("not a kontrak result")
    shop.run("--baseline", old, "--report", "./" + old).refuses("would replace the baseline")
    shop.run("--baseline", old, bench.write("name.yaml", "name: bank")).refuses("another contract")
    assert len(shop.server.requests) == sent


def test_failed_runs_only_what_did_not_pass(bench):
    shop = Shop(bench, "card")
    old = shop.save()
    shop.broken = set()
    assert bench.run(shop.contract, "--failed", old).exits(0).selected() == {"cart.pay"}
    assert "nothing to run" in bench.run(shop.contract, "--failed", shop.save(name="clean.json")).exits(3).stdout
    bench.run(bench.contract(shop.server.url, CONTRACT), "--failed", old).refuses("cart.pay")


def test_one_subject_of_a_check(bench):
    contract = bench.contract(bench.serve(Payments()).url, CONTRACT + REFUND)

    def judged(*flags):
        outcome = bench.run(contract, *flags).exits(0)
        return [check["subject"] for check in outcome.result["checks"] if check["verdict"] != "skip"]

    assert judged("--only", "idempotency.distinct-keys@refund") == ["refund"]
    assert judged("--only", "idempotency.distinct-keys", "--skip", "idempotency.*@refund") == ["pay"]
    bench.run(contract, "--only", "idempotency.replay@refnud").refuses("idempotency.replay@refund")


def test_the_printed_command_runs_the_finding_again(bench):
    server = bench.serve(Payments(remembers_keys=False))
    top = 'vars: {token: x, region: x}\nheaders: {Authorization: "Bearer ${token}", X-Region: "${region}"}'
    contract = bench.contract(server.url, top, CONTRACT + REFUND, name="it's $(here).yaml")
    env = {"MY_TOKEN": "a-secret-of-some-length", "SPARE": "one-that-nothing-uses"}
    first = bench.run(contract, "--var", f"token={env['MY_TOKEN']}", "--var", "region=eu west",
                      "--var", f"spare={env['SPARE']}", "--only", "idempotency.replay", env=env).exits(1)
    command = first.checks("idempotency.replay")[1]["rerun"]
    assert command in first.stdout and shlex.split(command)[0] == str(KONTRAK)
    assert env["MY_TOKEN"] not in first.stdout + json.dumps(first.result) and env["SPARE"] not in first.stdout

    server.requests.clear()
    again = bench.start("sh", "-c", command + " --report result.json", env=env).finish().exits(1)
    assert [check["verdict"] for check in again.checks("idempotency.replay")] == ["skip", "fail"]
    sent = {(request.headers["Authorization"], request.headers["X-Region"]) for request in server.requests}
    assert sent == {(f"Bearer {env['MY_TOKEN']}", "eu west")}


def test_an_id_may_hold_an_at_sign(bench):
    check = "{id: %s, steps: [{send: {path: /}, expect: {status: 201}}]}"
    contract = bench.contract(bench.serve().url, f"checks: [{check % 'orders@v2'}, {check % 'orders'}]")
    assert bench.run(contract, "--only", "orders@v2", "--report", "first.json").exits(1).selected() == {"orders@v2"}
    assert bench.run(contract, "--failed", "first.json").exits(1).selected() == {"orders@v2"}
    assert bench.run(contract, "--only", "orders*", "--skip", "*@v2").exits(1).selected() == {"orders"}


def test_a_case_that_goes_from_a_warning_to_a_failure_is_new(bench):
    payments, first, replayed = Payments(), {}, {"note"}

    def mishandle_changes(request):
        if request.method != "POST":
            return payments(request)
        before, now = first.setdefault(request.headers["Idempotency-Key"], request), request.json()
        changed = {name for name in now if now[name] != before.json()[name]}
        return payments(before) if changed <= replayed else Response(400)

    operation = CONTRACT.replace("100}", "100, note: a}") + """\
    effects: {path: "/count/${ref}", count: $.count}
    vary: {$.amount: 5, $.note: b}
    idempotency: {replayed_mismatch: warn, mismatch: 422}
"""
    contract = bench.contract(bench.serve(mishandle_changes).url, operation)
    findings = gate(bench, contract, "idempotency.mismatch", replayed.clear).exits(1).check("idempotency.mismatch")["findings"]
    assert {each["case"]: each["baseline"] for each in findings} == {"another $.amount": "known", "another $.note": "new"}


def test_a_second_effect_of_a_race_is_known_whenever_it_lands(bench):
    payments, is_late = Payments(), True

    def act_twice(request):
        if request.target == "/end" or (request.target.startswith("/count/") and not is_late):
            payments.references *= 2
        return payments(request)

    contract = bench.contract(bench.serve(act_twice).url, CONTRACT.replace("2s", "200ms") + """\
    effects: {path: "/count/${ref}", count: $.count}
checks:
  - id: mine
    steps: [{call: pay, repeat: 2, together: true}, {probe: pay.effects, expect: {value: 1}}]
    finally: [{send: {path: /end}, intent: other}]
""")
    assert "final reading" in bench.run(contract, "--only", "mine", "--report", "old.json").exits(1).check("mine")["message"]
    is_late = False
    bench.run(contract, "--only", "mine", "--baseline", "old.json").exits(0).finds({"mine": "waived"})
