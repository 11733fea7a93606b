"""Commands, flags and exit codes."""

import re
import xml.etree.ElementTree as xml

from support import Response, each
from support.bench import own_check
from support.payments import CONTRACT, Payments

PING = "- {send: {path: /ping}, expect: {status: 200}}"
THREE_CHECKS = """
checks:
  - {id: cart.add, title: Add, level: must, steps: [{send: {path: /add}, expect: {status: 200}}]}
  - {id: cart.pay, title: Pay, level: must, steps: [{send: {path: /pay}, expect: {status: 200}}]}
  - {id: shop.open, title: Open, level: should, steps: [{send: {path: /open}, expect: {status: 200}}]}
"""


def test_help_and_version(bench):
    usage = bench.kontrak("--help").exits(0).stdout
    assert all(command in usage for command in ("run", "validate", "demo"))
    assert re.fullmatch(r"kontrak \d+\.\d+\.\d+", bench.kontrak("--version").exits(0).stdout.splitlines()[0])


@each({
    "unknown command": (["rnu", "api.yaml"], "rnu"),
    "no file": (["run"], "file"),
    "missing file": (["run", "absent.yaml"], "absent.yaml"),
    "unknown flag": (["run", "api.yaml", "--strikt"], "--strikt"),
    "flag with no value": (["run", "api.yaml", "--only"], "--only"),
    "only matches nothing": (["run", "api.yaml", "--only", "nothing.*"], "nothing.*"),
    "skip matches nothing": (["run", "api.yaml", "--skip", "nothing.*"], "nothing.*"),
    "var with no value": (["run", "api.yaml", "--var", "colour"], "--var"),
    "unknown report format": (["run", "api.yaml", "--report", "out.docx"], "out.docx"),
    "report in no folder": (["run", "api.yaml", "--report", "absent/out.json"], "absent/out.json"),
})
def test_usage_error_sends_nothing(bench, case):
    words, culprit = case
    server = bench.serve()
    bench.contract(server.url, THREE_CHECKS)
    assert culprit in bench.kontrak(*words).exits(2).stderr.lower()
    assert server.requests == []


@each({"pass": (200, 0, "pass"), "fail": (500, 1, "fail")})
def test_exit_follows_the_verdict(bench, case):
    answer, status, verdict = case
    run = bench.scenario(bench.serve(Response(answer)).url, PING).exits(status).finds({"own.check": verdict})
    assert run.result["verdict"] == verdict


def test_nothing_judged_is_inconclusive(bench):
    assert bench.run(bench.contract(bench.serve().url)).exits(3).result["verdict"] == "inconclusive"


def test_only_and_skip_select_by_glob(bench):
    server = bench.serve()
    run = bench.run(bench.contract(server.url, THREE_CHECKS), "--only", "cart.*", "--only", "shop.*", "--skip", "*.pay")
    assert run.exits(0).selected() == {"cart.add", "shop.open"}
    assert run.check("cart.pay")["reason"] == "deselected"
    assert sorted(server.targets()) == ["/add", "/open"]


def test_strict_makes_a_warning_fail(bench):
    contract = bench.contract(bench.serve(Response(500)).url, THREE_CHECKS)
    bench.run(contract, "--only", "shop.open").exits(0).finds({"shop.open": "warn"})
    bench.run(contract, "--only", "shop.open", "--strict").exits(1).finds({"shop.open": "warn"})


def test_var_overrides_the_file_and_is_a_string(bench):
    server = bench.serve()
    steps = '- {send: {path: /, json: {count: "${count}", rule: "${rule}"}}, expect: {status: 200}}'
    bench.scenario(server.url, steps, "--var", "count=12", "--var", "rule=a=b", top="vars: {count: 1}").exits(0)
    assert server.requests[0].json() == {"count": "12", "rule": "a=b"}


def test_base_url_overrides_the_file(bench):
    written, chosen = bench.serve(), bench.serve()
    bench.scenario(written.url, PING, "--base-url", chosen.url + "/v2").exits(0)
    assert (written.targets(), chosen.targets()) == ([], ["/v2/ping"])


def test_later_files_merge_over_earlier_ones(bench):
    first, second = bench.serve(), bench.serve()
    base = bench.contract(first.url, "headers: {X-Kept: a, X-Changed: b}\nauth: {bearer: first-token}", own_check(PING))
    staging = bench.contract(second.url, "headers: {X-Changed: c}\nauth: null", name="staging.yaml")
    bench.run(base, staging).exits(0)
    (request,) = second.requests
    assert [request.headers[name] for name in ("X-Kept", "X-Changed", "Authorization")] == ["a", "c", None]
    assert first.requests == []


def test_validate_sends_and_starts_nothing(bench):
    server = bench.serve()
    bench.kontrak("validate", bench.contract(server.url, "auth: {command: [touch, started]}", CONTRACT)).exits(0)
    assert server.requests == [] and not (bench.folder / "started").exists()


@each({"unasked": [], "allowed": ["--allow-storm"]})
def test_storm_runs_on_loopback(bench, flags):
    server = bench.serve()
    limit = "rate_limit: {request: {path: /}, limit: 3, window: 1s}"
    run = bench.run(bench.contract(server.url, limit), "--only", "rate.enforced", *flags)
    assert run.selected() == {"rate.enforced"} and len(server.requests) >= 12


def test_reports_agree_on_a_failure(bench):
    contract = bench.contract(bench.serve(Payments(remembers_keys=False)).url, CONTRACT)
    run = bench.run(contract, "--only", "idempotency.replay", "--report", "junit.xml").exits(1)
    check = run.check("idempotency.replay")
    assert (run.result["kontrak"], check["subject"], check["verdict"]) == (1, "pay", "fail")
    assert {item["id"]: item["status"] for item in run.result["checklist"]}["contract-1"] == "fail"

    (failed,) = xml.fromstring(bench.read("junit.xml")).findall(".//testcase[failure]")
    assert "idempotency.replay" in " ".join(failed.attrib.values())
    assert all(word in run.stdout for word in ("FAIL", "idempotency.replay", "expected", "actual", "fix"))
    assert "\x1b" not in run.stdout + run.stderr


@each({
    "schema": "operations: {pay: {request: {path: /pay}, response_schema: own.json}}",
    "schema of a step": "checks: [{id: own.check, steps: [{send: {path: /}, expect: {schema: own.json}}]}]",
    "upload": "operations: {pay: {request: {path: /pay, multipart: {sheet: {file: own.json}}}}}",
    "log": "logs: {file: own.json}",
})
def test_a_report_does_not_replace_a_file_that_the_contract_names(bench, case):
    bench.write("own.json", '{"type": "object"}')
    contract = bench.contract("http://127.0.0.1:1", case)
    bench.kontrak("run", contract, "--report", "./own.json").refuses("--report would replace")
    assert bench.read("own.json") == '{"type": "object"}'


def test_a_report_does_not_replace_the_contract(bench):
    text = '{"kontrak": 1, "base_url": "http://127.0.0.1:1", "operations": {"pay": {"request": {"path": "/pay"}}}}'
    bench.kontrak("run", bench.write("api.json", text), "--report", "./api.json").refuses("--report would replace")
    assert (bench.folder / "api.json").read_text() == text
