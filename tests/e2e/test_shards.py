"""--shard, and saved results in kontrak report."""

import json

from support import KONTRAK, Response, each
from support.payments import CONTRACT, Payments

SHOP = "checks:\n" + "".join(
    f"  - {{id: shop.{name}, steps: [{{send: {{path: /{name}}}, expect: {{status: 200}}}}]}}\n" for name in "abcd")


def shards(bench, contract, count, *flags):
    names = [f"shard-{index}.json" for index in range(1, count + 1)]
    for index, name in enumerate(names, 1):
        bench.kontrak("run", contract, "--shard", f"{index}/{count}", "--report", name, *flags)
    return names


def merge(bench, *names):
    return bench.kontrak("report", *names, "--report", "result.json")


def verdicts(result):
    return ([(check["id"], check["subject"], check["verdict"], check.get("reason")) for check in result["checks"]],
            [(item["id"], item["status"]) for item in result["checklist"]], result["verdict"])


def test_three_shards_of_the_demo_give_the_verdicts_of_one_run(bench):
    demo = ("demo", "--fault", "key-optional")
    whole = bench.kontrak(*demo, "--report", "result.json").exits(1).result
    early = [bench.start(KONTRAK, *demo, "--shard", f"{index}/3", "--report", f"{index}.json") for index in (1, 2)]
    for process in early:
        process.finish()
    bench.kontrak(*demo, "--shard", "3/3", "--report", "3.json")
    merged = merge(bench, "2.json", "3.json", "1.json").exits(1).result
    assert verdicts(merged) == verdicts(whole)

    last = json.loads(bench.read("3.json"))["checks"]
    assert all(check["verdict"] != "skip" for check in last if check["id"].startswith("rate."))
    assert len(next(check for check in last if check["id"] == "rate.enforced")["storm"]) == 120
    (transitions,) = [check for check in merged["checks"] if "lifecycle" in check]
    assert "succeeded" in [to for _, to in transitions["lifecycle"]["seen"]]


def test_each_check_runs_in_one_shard_and_keeps_its_evidence(bench):
    server = bench.serve()
    merged = merge(bench, *shards(bench, bench.contract(server.url, SHOP), 3, "--only", "shop.*")).exits(0)
    assert sorted(server.targets()) == ["/a", "/b", "/c", "/d"]
    urls = {exchange["id"]: exchange["request"]["url"] for exchange in merged.result["exchanges"]}
    for name in "abcd":
        assert [urls[cited] for cited in merged.check(f"shop.{name}")["evidence"]] == [f"{server.url}/{name}"]
    assert merged.result["requests"] == 4 and "shard" not in merged.result


def test_the_worst_verdict_of_a_watcher_wins(bench):
    server = bench.serve(lambda request: Response(headers=[] if request.target == "/b" else [("X-Id", request.target)]))
    names = shards(bench, bench.contract(server.url, "request_id: {header: X-Id}", SHOP), 2)
    assert [json.loads(bench.read(name))["verdict"] for name in names] == ["pass", "fail"]
    merge(bench, *names).exits(1).finds({"trace.request-id": "fail"})


@each({"one of two": 1, "two of three": 2})
def test_a_missing_shard_is_never_a_pass(bench, kept):
    names = shards(bench, bench.contract(bench.serve().url, SHOP), kept + 1, "--only", "shop.*")
    outcome = merge(bench, *names[:kept]).exits(3)
    assert outcome.result["missing_shards"] == [kept + 1] and f"shard {kept + 1}" in outcome.stdout
    assert "inconclusive" in [check["verdict"] for check in outcome.result["checks"]]
    bench.write("again.json", json.dumps(outcome.result))
    merge(bench, "again.json").exits(3)


def test_a_shard_that_selected_less_leaves_no_gap_unseen(bench):
    contract = bench.contract(bench.serve().url, SHOP)
    bench.kontrak("run", contract, "--only", "shop.*", "--shard", "1/2", "--report", "1.json")
    bench.kontrak("run", contract, "--only", "shop.[ab]", "--shard", "2/2", "--report", "2.json")
    merge(bench, "1.json", "2.json").exits(3).finds({"shop.d": "inconclusive"})


def test_a_shard_that_lost_its_mark_is_not_taken_for_the_whole(bench):
    first, _ = shards(bench, bench.contract(bench.serve().url, SHOP), 2, "--only", "shop.*")
    result = json.loads(bench.read(first))
    del result["shard"]
    merge(bench, bench.write(first, json.dumps(result))).refuses("is no shard")


def test_a_failed_shard_that_lost_its_failures_still_fails(bench):
    server = bench.serve(lambda request: Response(500 if request.target == "/b" else 200))
    first, second = shards(bench, bench.contract(server.url, SHOP), 2, "--only", "shop.*")
    result = json.loads(bench.read(second))
    result["checks"] = [{**check, "verdict": check["verdict"].replace("fail", "pass")} for check in result["checks"]]
    merge(bench, first, bench.write(second, json.dumps(result))).exits(1)


def test_gates_hold_across_shards(bench):
    server = bench.serve(lambda request: Response(500 if request.target == "/b" else 200))
    gates = "require: ['shop.*']\nwaivers: [{check: shop.b, reason: Known}, {check: shop.c, reason: Stale}]"
    names = shards(bench, bench.contract(server.url, SHOP, gates), 2, "--only", "shop.*")
    assert [json.loads(bench.read(name))["verdict"] for name in names] == ["pass", "pass"]
    merged = merge(bench, *names).exits(0).result
    assert [waiver["status"] for waiver in merged["waivers"]] == ["used", "unused"]
    assert len(merged["notes"]) == 1 and "shop.c" in merged["notes"][0]


def test_results_that_do_not_belong_together_are_refused(bench):
    url = bench.serve().url
    first, _ = shards(bench, bench.contract(url, SHOP), 2)
    bench.kontrak("run", bench.contract(url, SHOP, "limits: {quiet: 1ms}"), "--shard", "2/2", "--report", "other.json")
    bench.kontrak("run", bench.contract(url, SHOP), "--shard", "2/3", "--report", "third.json")
    merge(bench, first, "other.json").refuses("different contracts", first, "other.json")
    merge(bench, first, "third.json").refuses("one split")
    merge(bench, first, first).refuses("both shard 1")


def test_the_digest_covers_a_schemas_file_however_it_is_saved(bench):
    contract = bench.contract(bench.serve(Payments()).url, CONTRACT, "errors: {schema: error.json}")

    def digest(schema):
        bench.write("error.json", schema)
        return bench.run(contract, "--only", "idempotency.replay").result["contract_digest"]

    assert digest(b'{"required": ["code"]}') == digest(b'{\r\n "required":["code"]}') != digest(b"{}")


def test_the_digest_holds_no_secret(bench):
    url = bench.serve(Payments()).url
    digests = {bench.run(bench.contract(url, CONTRACT, f"auth: {{bearer: {token}}}"), "--only", "idempotency.replay")
               .result["contract_digest"] for token in ("sk_one_81f3a9", "sk_two_77c2e0")}
    assert len(digests) == 1


@each({text: text for text in ("0/3", "4/3", "3", "1/", "1/3/5", "-1/3", "a/b", "1/1001")})
def test_a_wrong_shard_is_refused(bench, text):
    bench.kontrak("run", bench.contract("http://127.0.0.1:1", SHOP), f"--shard={text}").refuses("--shard takes I/N")


@each({"plain": "utf-8", "with a BOM": "utf-8-sig", "UTF-16": "utf-16"})
def test_a_saved_result_renders_as_it_did(bench, encoding):
    run = bench.run(bench.contract(bench.serve(Response(500)).url, SHOP), "--report", "run.xml").exits(1)
    bench.write("saved.json", bench.read("result.json").replace("\n", "\r\n").encode(encoding))
    again = bench.kontrak("report", "saved.json", "--report", "result.json", "--report", "again.xml").exits(1)
    assert (again.stdout, again.result, bench.read("again.xml")) == (run.stdout, run.result, bench.read("run.xml"))


CHECK = {"id": "a", "verdict": "pass"}


@each({
    "cut off": ('{"kontrak": 1, "checks": [', "saved.json:1:"),
    "empty": ("", "saved.json:1:1: this is not JSON"),
    "something else": ('{"openapi": "3.1.0"}', "not a kontrak result"),
    "a later format": ('{"kontrak": 2}', "version 2"),
    "no checks": ('{"kontrak": 1, "verdict": "pass"}', "no checks"),
    "an unknown verdict": (json.dumps({"kontrak": 1, "verdict": "pass", "checks": [CHECK, {"id": "b", "verdict": "ok"}]}), "checks[1]"),
    "a shard past its count": (json.dumps({"kontrak": 1, "verdict": "pass", "checks": [CHECK], "shard": {"index": 3, "count": 2}}), "shard"),
})
def test_a_damaged_result_is_refused(bench, case):
    text, cause = case
    merge(bench, bench.write("saved.json", text)).refuses("saved.json", cause)


@each({"a failure": ("pass", "fail"), "a pass": ("fail", "pass")})
def test_a_verdict_that_disagrees_with_its_checks_is_no_pass(bench, case):
    claimed, found = case
    result = {"kontrak": 1, "verdict": claimed, "checks": [{"id": "a", "verdict": found}]}
    merge(bench, bench.write("saved.json", json.dumps(result))).exits(1)
