"""The short report that ends a run, and what -v adds to it."""

import json

from support import each, only
from support.payments import CONTRACT, COUNTED, Payments


def operations(count):
    request = {"path": "/payments", "json": {"reference": "${ref}", "amount": 100}}
    effects = {"path": "/count/${ref}", "count": "$.count"}
    every = {f"create_payment_{number}": {"request": request, "effects": effects} for number in range(count)}
    return f"limits: {{settle: 2s, quiet: 50ms}}\noperations: {json.dumps(every)}"


def saved(bench, *checks):
    return bench.write("saved.json", json.dumps({"kontrak": 1, "verdict": "pass", "checks": checks}))


def flowing(text):
    return " ".join(text.split())


@each({"one operation": 1, "many operations": 25})
def test_a_passing_check_takes_at_most_20_lines(bench, count):
    contract = bench.contract(bench.serve(Payments()).url, operations(count))
    shown = bench.run(contract, "--only", "idempotency.distinct-keys").exits(0).stdout
    assert len(shown.splitlines()) <= 20
    assert "PASS  idempotency.distinct-keys" in shown and "contract-1 " in shown
    assert shown.count("SKIP") == 1 and "untested" not in shown


def test_verbose_and_the_files_have_the_whole_checklist(bench):
    contract = bench.contract(bench.serve(Payments()).url, COUNTED)
    run = bench.run(contract, "--only", "idempotency.distinct-keys", "--only", "trace.*", "--report", "r.md").exits(0)
    whole = bench.kontrak("report", bench.write("saved.json", json.dumps(run.result)), "-v").exits(0).stdout
    for item in run.result["checklist"]:
        assert item["id"] in whole and item["id"] in bench.read("r.md")
    assert "SKIP add request_id trace.request-id" in flowing(whole) and "trace.request-id" not in run.stdout


def test_checks_without_a_probe_share_one_finding(bench):
    contract = bench.contract(bench.serve(Payments()).url, CONTRACT)
    run = bench.run(contract, "--only", "idempotency.replay", "--only", "idempotency.mismatch").exits(3)
    assert run.stdout.count("has no effects probe") == 1
    assert f"add       {run.check('idempotency.replay')['probe']}\n" in run.stdout
    assert "NEXT  add the probe above to judge 2 more checks" in run.stdout


@each({
    "nothing": ("", True),
    "the section": ("lifecycle: false", False),
    "the only operation's section": ("operations: {pay: {lifecycle: false}}", False),
    "the checks": ("levels: {'lifecycle.*': off}", False),
})
def test_what_is_turned_off_is_not_recommended(bench, case):
    off, is_recommended = case
    files = bench.contract(bench.serve(Payments()).url, COUNTED), bench.write("off.yaml", f"kontrak: 1\n{off}")
    shown = bench.run(*files, "--only", "lifecycle.*", "--only", "idempotency.distinct-keys", "-v").exits(0).stdout
    assert ("add lifecycle" in shown) == ("add lifecycle" in bench.read("result.json")) == is_recommended


def test_a_role_that_the_system_may_lack_is_not_recommended(bench):
    contract = bench.contract(bench.serve(Payments()).url, COUNTED)
    chosen = only("idempotency.distinct-keys", "receiver.*", "trace.*")
    assert "NEXT  add request_id " in bench.run(contract, *chosen).exits(0).stdout


def test_no_message_is_cut(bench):
    message = "the response had " + "another field, " * 80 + "but not the one that was expected"
    checks = [{"id": f"a.{verdict}", "verdict": verdict, "message": f"{message} {verdict}"} for verdict in ("pass", "fail")]
    shown = flowing(bench.kontrak("report", saved(bench, *checks)).exits(1).stdout)
    assert f"{message} pass" in shown and f"{message} fail" in shown


def test_many_results_are_summed_up_and_none_is_lost(bench):
    passes = [{"id": f"cart.rule-{number}", "subject": "add", "verdict": "pass"} for number in range(30)]
    failures = [{"id": "cart.rule-0", "subject": f"pay_{number}", "verdict": "fail", "fix": "Take a lock.",
                 "message": "it acted twice" if number else "it was lost"} for number in range(6)]
    result = saved(bench, *passes, *failures)
    shown = bench.kontrak("report", result).exits(1).stdout
    assert len(shown.splitlines()) <= 20 and "PASS cart rule-0 (1 of 7), rule-1," in flowing(shown)
    assert "also pay_1, pay_2, pay_3, pay_4, pay_5 it acted twice" in flowing(shown) and "it was lost" in shown
    assert bench.kontrak("report", result, "-v").exits(1).stdout.count("Take a lock.") == 6


def test_keys_that_are_turned_off_are_not_recommended(bench):
    contract = bench.contract(bench.serve(Payments()).url, COUNTED, "idempotency: false")
    shown = bench.run(contract, "--only", "idempotency.*", "--only", "errors.malformed", "-v").exits(0).stdout
    assert "idempotency is false" in shown and "add idempotency" not in shown
