"""The result fits docs/result.schema.json, and a stored one still opens."""

import json
import xml.etree.ElementTree as xml

from support import ROOT, each, every_report, only, reply

SCHEMA = ROOT / "docs/result.schema.json"
# Saved by kontrak 0.1.0. Never make it anew: it stands for the results that users have kept.
STORED = ROOT / "tests/fixtures/result-v1.json"
GATES = """
    kontrak: 1
    require: [idempotency.concurrent, auth.scope]
    waivers:
      - {check: idempotency.concurrent, subject: create_payment, reason: A lock is on its way, until: 2999-01-01}
      - {check: trace.*, reason: The gateway lost its ids, until: 2020-01-01}
      - {check: errors.*, reason: Never needed}
    attestations:
      release-8: {by: the platform team, date: 2026-01-20, evidence: The runbook}
"""


def undescribed(result):
    """The fields that the schema or the manual lacks. The schema lets any pass, for the sake of later releases."""
    schema, manual = json.loads(SCHEMA.read_text()), (ROOT / "docs/result.md").read_text()
    parts = [(schema, [result]), (schema["$defs"]["check"], result["checks"]),
             (schema["$defs"]["item"], result["checklist"]), (schema["$defs"]["exchange"], result["exchanges"])]
    return {key for shape, objects in parts for each in objects for key in each
            if key not in shape["properties"] or key not in manual}


def validated(bench, result):
    """By kontrak's own validator, which finds the result in a response."""
    steps = f"- {{send: {{path: /}}, expect: {{schema: {json.dumps(str(SCHEMA))}}}}}"
    return bench.scenario(bench.serve(reply(result)).url, steps)


def test_shards_and_their_merge_fit_the_schema(bench):
    files = [bench.write("demo.yaml", bench.serve_demo("--fault", "race").contract), bench.write("gates.yaml", GATES)]
    checks = ("idempotency.concurrent", "lifecycle.transitions", "rate.enforced", "sender.signature", "trace.*")
    results = [bench.run(*files, *only(*checks), "--shard", f"{index}/2", "--report", f"{index}.json").result for index in (1, 2)]
    for parts in (["1.json", "2.json"], ["1.json"]):
        results.append(bench.kontrak("report", *parts, "--report", "result.json").result)
    results.append(bench.kontrak("report", "1.json", "2.json", "--baseline", "1.json", "--report", "result.json").result)

    assert {"shard", "missing_shards", "waivers", "baseline"} <= {key for result in results for key in result}
    assert {"shard", "required", "waiver", "storm", "lifecycle"} <= {
        key for result in results for check in result["checks"] for key in check}
    for result in results:
        validated(bench, result).exits(0)
        assert not undescribed(result)


def test_stored_result_fits_the_schema_with_fields_added(bench):
    result = json.loads(STORED.read_text())
    for part in (result, result["checks"][0], result["checklist"][0], result["exchanges"][0]["request"]):
        part["added_later"] = [1]
    validated(bench, result).exits(0)


@each({
    "version": (lambda result: result.update(kontrak=2), "$.kontrak"),
    "no checks": (lambda result: result.pop("checks"), "checks"),
    "verdict": (lambda result: result["checks"][3].update(verdict="fine"), "$.checks[3].verdict"),
    "waiver": (lambda result: result["checks"][0].update(verdict="waived"), "waiver"),
    "status": (lambda result: result["exchanges"][1]["response"].update(status="201"), "$.exchanges[1].response.status"),
    "time": (lambda result: result.update(started="yesterday"), "$.started"),
})
def test_damaged_result_does_not_fit_the_schema(bench, case):
    damage, place = case
    result = json.loads(STORED.read_text())
    damage(result)
    assert place in json.dumps(validated(bench, result).exits(1).check("own.check"))


def test_stored_result_renders_in_every_format(bench):
    run = bench.kontrak("report", STORED, *every_report("result"), env={"GITHUB_ACTIONS": "true"}).exits(1)
    assert run.result == json.loads(STORED.read_text())
    for output in (run.stdout, *map(bench.read, ("result.xml", "result.md", "result.html"))):
        assert all(text in output for text in ("idempotency.concurrent", "A lock is on its way", "the platform team"))
    failures = sum(check["verdict"] == "fail" for check in run.result["checks"])
    assert run.stdout.count("::error ") == len(xml.fromstring(bench.read("result.xml")).findall(".//failure")) == failures
    assert len(json.loads(bench.read("result.har"))["log"]["entries"]) == len(run.result["exchanges"])
