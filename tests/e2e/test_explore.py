"""kontrak explore: what it finds and saves, and what it leaves alone."""

import itertools
import json
import signal
import time

from support import KONTRAK, ROOT, Response, each, reply
from support.wallets import CONTRACT, IN_FLIGHT, Wallets

RULES = ("explore.keys", "explore.effects", "explore.states", "explore.invariants")
ALL_PASS = dict.fromkeys(RULES, "pass")
DEEP_FAULTS = {"check-in-drops-key": "explore.keys", "hung-up-refund": "explore.effects", "event-races-cancel": "explore.states"}


def explore(bench, *words):
    return bench.kontrak("explore", *words, "--report", "result.json")


def budget(bench, requests):
    """So that a search does the same work on a busy machine, and ends once it has."""
    return bench.write("budget.yaml", f"kontrak: 1\nlimits: {{max_requests: {requests}}}"), "--for", "100s"


def test_the_correct_demo_raises_no_alarm_and_leaves_nothing(bench):
    run = bench.kontrak("demo", "--explore", *budget(bench, 3000), "--seed", "77", "--save", "found.yaml", "--report", "result.json")
    run.exits(0).finds(ALL_PASS)
    assert run.result["left_behind"] == [{"operation": "book", "ids": [], "unidentified": []}]
    assert "--seed 77" in run.stdout and "histories" in run.check("explore.keys")["message"]
    assert not (bench.folder / "found.yaml").exists()


def test_the_demos_deep_faults_are_found_saved_and_missed_by_an_audit(bench):
    faults = [word for fault in DEEP_FAULTS for word in ("--fault", fault)]
    bench.kontrak("demo", *faults, "--only", "idempotency.*", "--only", "lifecycle.*", "--only", "receiver.*").exits(0)
    broken = bench.write("broken.yaml", bench.serve_demo(*faults).contract)
    run = explore(bench, broken, *budget(bench, 15000), "--seed", "1", "--save", "found.yaml").exits(1)
    run.finds(dict.fromkeys(DEEP_FAULTS.values(), "fail"))
    again = bench.run(broken, "found.yaml", "--only", "found.*").exits(1)
    assert {check["verdict"] for check in again.result["checks"] if check["id"].startswith("found.")} == {"fail"}
    bench.run(bench.write("fixed.yaml", bench.serve_demo("--explore").contract), "found.yaml", "--only", "found.*").exits(0)


def test_a_finding_is_shrunk_and_drawn(bench):
    api = bench.contract(Wallets(bench, "overdrawn").url, CONTRACT, IN_FLIGHT)
    run = explore(bench, api, *budget(bench, 3000), "--seed", "1", "--only", "explore.invariants", "--save", "found.yaml", "--report", "result.html")
    check = run.exits(1).check("explore.invariants")
    assert check["search"]["move_count"] <= 6 and check["search"]["saved"] == "found.1 in found.yaml"
    assert "timeline  pay " in run.stdout and "━" in run.stdout and "seed      1\n" in run.stdout
    assert 'aria-label="The history"' in bench.read("result.html")
    assert "history: true" in bench.read("found.yaml") and "- call: pay.capture" in bench.read("found.yaml")
    steps = f"- {{send: {{path: /}}, expect: {{schema: {json.dumps(str(ROOT / 'docs/result.schema.json'))}}}}}"
    bench.scenario(bench.serve(reply(run.result)).url, steps).exits(0)


@each({"a queue behind a lock that refuses": (("queue", "busy"), IN_FLIGHT), "one 409 for all": (("stored-refusals",), ""),
       "a gateway that loses responses": (("noisy",), IN_FLIGHT)})
def test_a_correct_design_raises_no_alarm(bench, case):
    switches, keys = case
    explore(bench, bench.contract(Wallets(bench, *switches).url, CONTRACT, keys), *budget(bench, 1500)).exits(0).finds(ALL_PASS)


@each({"correct": ((), "pass"), "a new key for each attempt": (("fresh-provider-key",), "fail")})
def test_a_dependency_is_faulted(bench, case):
    switches, verdict = case
    address = f"127.0.0.1:{bench.reserve_port()}"
    wallets = Wallets(bench, *switches, provider=f"http://{address}")
    provider = bench.write("provider.yaml", f"""
        kontrak: 1
        dependencies:
          psp: {{listen: "{address}", key: {{header: Idempotency-Key}}, routes: {{refund: {{method: POST, path: /refunds}}}}}}
        receiver: null
        operations: {{pay: {{update: null, actions: {{cancel: null, refund: {{effects: [{{dependency: psp.refund}}]}}}}}}}}
    """)
    api = bench.contract(wallets.url, CONTRACT, IN_FLIGHT)
    explore(bench, api, provider, *budget(bench, 5000), "--seed", "1", "--only", "explore.effects").finds({"explore.effects": verdict})


def test_a_pass_says_that_a_counter_was_left_out(bench):
    counter = bench.write("counter.yaml", "operations: {pay: {effects: {path: /references/all, count: $.count}}}")
    run = explore(bench, bench.contract(Wallets(bench).url, CONTRACT, IN_FLIGHT), counter, *budget(bench, 600), "--seed", "1")
    assert "without the probes" in run.finds({"explore.effects": "pass"}).check("explore.effects")["message"]


THINGS = """
    limits: {settle: 200ms, quiet: 10ms}
    operations:
      make:
        request: {path: /things, json: {}}
        read: {path: "/things/${id}"}
        actions: {poke: {request: {path: "/things/${id}/poke", json: {}}, from: [new]}}
"""
NO_KEYS = "idempotency: false"


def things(respond=lambda request: None):
    return lambda request: respond(request) or reply({"id": "a", "status": "new"})


def failing(method, ending, status):
    return things(lambda request: Response(status) if request.method == method and request.target.endswith(ending) else None)


@each({
    "an action with no key": (failing("POST", "/poke", 500), NO_KEYS, "fail", "poke"),
    "a request with no key": (failing("POST", "/things", 500), NO_KEYS, "inconclusive", "the control failed"),
    "a read": (failing("GET", "/a", 500), "", "fail", "read"),
    "a gateway's error for one action": (failing("POST", "/poke", 503), "", "fail", "poke"),
})
def test_an_error_that_keeps_coming_back_is_no_pass(bench, case):
    script, keys, verdict, words = case
    run = explore(bench, bench.contract(bench.serve(script).url, THINGS, keys), *budget(bench, 400), "--seed", "1")
    assert words in run.finds({"explore.keys": verdict}).check("explore.keys")["message"]


def test_an_outage_is_no_finding(bench):
    turns = itertools.count()
    server = bench.serve(things(lambda request: Response(502) if 20 <= next(turns) < 150 else None))
    explore(bench, bench.contract(server.url, THINGS), *budget(bench, 600), "--seed", "1").exits(0).finds({"explore.keys": "pass"})


def test_moves_that_always_time_out_are_no_pass(bench):
    pokes = {}

    def hang_on_third_poke(request):
        if request.target == "/things":
            return reply({"id": request.headers["Idempotency-Key"]})
        keys = pokes.setdefault(request.target, set())
        keys.add(request.headers["Idempotency-Key"])
        if len(keys) > 2:
            time.sleep(6)
        return reply({})

    hasty = bench.write("hasty.yaml", "limits: {timeout: 3s}")
    run = explore(bench, bench.contract(bench.serve(hang_on_third_poke).url, THINGS), hasty, *budget(bench, 400), "--seed", "1")
    assert "timed out twice (make" in run.finds({"explore.keys": "inconclusive"}).check("explore.keys")["message"]


def first_moves(bench, *flags):
    """With so small a budget, histories go one at a time."""
    wallets = Wallets(bench)
    explore(bench, bench.contract(wallets.url, CONTRACT, IN_FLIGHT), *budget(bench, 119), *flags)
    writes = [request for request in wallets.server.requests if request.method != "GET"]
    return {(list(wallets.payments).index(request.target.split("/")[2]), request.target.split("/")[-1][:7] if request.method == "POST" else "")
            for request in writes if request.target.count("/") > 1 and request.target.split("/")[2] in list(wallets.payments)[:3]}


def test_a_seed_plans_the_same_moves_and_each_shard_its_own(bench):
    assert first_moves(bench, "--seed", "5") == first_moves(bench, "--seed", "5")
    assert first_moves(bench, "--seed", "5", "--shard", "1/2") != first_moves(bench, "--seed", "5", "--shard", "2/2")


def test_merged_shards_add_up_their_histories(bench):
    api = bench.contract(Wallets(bench).url, CONTRACT, IN_FLIGHT)
    shards = [explore(bench, api, *budget(bench, 200), "--shard", f"{i}/2", "--report", f"{i}.json") for i in (1, 2)]
    counts = [shard.check("explore.keys")["search"]["histories"] for shard in shards]
    merged = bench.kontrak("report", "1.json", "2.json", "--report", "result.json")
    check = merged.check("explore.keys")
    assert min(counts) > 0 and check["search"]["histories"] == sum(counts)
    assert check["message"] == f"it held in {sum(counts)} histories" and "shard 2 of the search" in merged.stdout


def test_a_budget_that_is_given_is_kept(bench):
    wallets = Wallets(bench)
    run = explore(bench, bench.contract(wallets.url, CONTRACT, IN_FLIGHT), *budget(bench, 400)).exits(0)
    assert len(wallets.server.requests) <= 400 and "limits.max_requests" in run.stdout
    assert sorted(run.result["left_behind"][0]["ids"]) == sorted(wallets.payments)


@each({"refused": 403, "unreachable": None})
def test_a_request_that_does_not_work_is_no_verdict(bench, status):
    url = bench.serve(reply({}, status)).url if status else f"http://127.0.0.1:{bench.reserve_port()}"
    run = explore(bench, bench.contract(url, CONTRACT), "--for", "100s").finds(dict.fromkeys(RULES, "inconclusive"))
    assert "the control failed" in run.stdout


def test_a_rule_with_nothing_to_judge_does_not_apply(bench):
    api = bench.contract(bench.serve(reply({"id": "a"})).url, "operations: {make: {request: {path: /things, json: {}}}}")
    explore(bench, api, "--for", "1s").exits(0).finds({**dict.fromkeys(RULES, "skip"), "explore.keys": "pass"})


def test_an_interrupt_ends_it_with_a_report(bench):
    wallets = Wallets(bench)
    process = bench.start(KONTRAK, "explore", bench.contract(wallets.url, CONTRACT, IN_FLIGHT), "--for", "1h", "--report", "result.json")
    process.wait_for(lambda: len(wallets.payments) > 5, "it was under way")
    process.child.send_signal(signal.SIGINT)
    process.finish().finds(dict.fromkeys(RULES, "inconclusive"))


def test_a_dry_run_sends_nothing(bench):
    wallets = Wallets(bench)
    run = bench.kontrak("explore", bench.contract(wallets.url, CONTRACT), "--dry-run").exits(0)
    assert "explore.states: pay" in run.stdout and "30s" in run.stdout.replace(" s", "s") and not wallets.server.requests


@each({
    "duration": (("--for", "soon"), "--for"),
    "seed": (("--seed", "-1"), "--seed"),
    "the contract": (("--save", "./api.yaml"), "part of the contract"),
    "no folder": (("--save", "missing/found.yaml"), "does not exist"),
    "a command": (("probe.yaml",), "--allow-exec"),
})
def test_bad_input_is_refused_before_anything_is_sent(bench, case):
    flags, words = case
    wallets = Wallets(bench)
    bench.write("probe.yaml", "kontrak: 1\noperations: {pay: {actions: {cancel: {effects: {command: [echo, '${id}'], count: $}}}}}")
    bench.kontrak("explore", bench.contract(wallets.url, CONTRACT), *flags).refuses(words)
    assert not wallets.server.requests
