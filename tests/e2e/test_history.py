"""A check's `history: true`, on histories that are written out."""

from support import each
from support.wallets import CONTRACT, IN_FLIGHT, Wallets

REFUNDS = "[{call: pay}, {call: pay.capture}, {call: pay.refund}, {call: pay.refund}, {call: pay.refund}]"


def judge(bench, wallets, steps, more=""):
    check = f"checks: [{{id: own.history, history: true, {more} steps: {steps}}}]"
    return bench.run(bench.contract(wallets.url, CONTRACT, IN_FLIGHT, check), "--only", "own.history")


BROKEN = {
    "three-refunds": (REFUNDS, "explore.states", "refund 3 succeed: at_most is 2"),
    "one-refund": (REFUNDS, "explore.states", "why refund 2 was refused"),
    "lost-refund": ("[{call: pay}, {call: pay.capture}, {call: pay.refund}]", "explore.effects", "refund had 0 effects"),
    "overdrawn": (REFUNDS, "explore.invariants", "the invariant covered does not hold"),
    "refund-fails": (REFUNDS, "explore.keys", "three repeats"),
    "undeclared": ("[{call: pay}, {call: pay.cancel}, {call: pay.capture}]", "explore.keys", "does not declare"),
    "stuck-refusals": ("[{call: pay}, {call: pay.refund, key: a}, {call: pay.refund, key: a}]", "explore.keys", "still in flight"),
    "any-version": ("[{call: pay}, {call: pay.update}, {call: pay.update, version: stale}]", "explore.states", "an old one"),
    "silent-event": ("[{deliver: settled, repeat: 2}]", "explore.effects", "event settled had 0 effects"),
    "events-refused": ("[{deliver: settled}]", "explore.keys", "why event settled was refused"),
}


@each({name: (name, *rest) for name, rest in BROKEN.items()})
def test_a_fault_breaks_its_rule(bench, case):
    fault, steps, rule, words = case
    check = judge(bench, Wallets(bench, fault), steps).exits(1).check("own.history")
    assert rule in check["message"] and words in check["message"], check["message"]
    assert check["timeline"]["moves"][0]["move"] == "pay"
    judge(bench, Wallets(bench), steps).exits(0)


def test_a_key_is_scoped_to_its_round_and_repeats_its_body(bench):
    wallets = Wallets(bench)
    judge(bench, wallets, "[{call: pay}, {call: pay.update, key: a}, {call: pay.update, key: a}]", "rounds: 2,").exits(0)
    updates = [(request.headers["Idempotency-Key"], request.body) for request in wallets.server.requests if request.method == "PATCH"]
    assert len(updates) == 4 and updates[0] == updates[1] != updates[2] == updates[3]


def test_an_unknown_outcome_is_sent_again(bench):
    wallets = Wallets(bench)
    judge(bench, wallets, "[{call: pay, hangup: 0ms}, {call: pay.capture, hangup: 0ms}]").exits(0)
    assert [payment.view["status"] for payment in wallets.payments.values()] == ["captured"]


def test_a_slow_conflict_that_looks_like_in_flight_is_asked_for_once_more(bench):
    steps = "[{call: pay}, {call: pay.cancel}, {call: pay.cancel, hangup: 0ms}]"
    contract = bench.contract(Wallets(bench, "stored-refusals", "slow-repeats").url, CONTRACT,
                              f"checks: [{{id: own.history, history: true, steps: {steps}}}]")
    bench.run(contract, "--only", "own.history").exits(0)


def test_a_conflict_in_a_race_is_sent_again_alone(bench):
    wallets = Wallets(bench, "busy")
    judge(bench, wallets, "[{call: pay}, {call: pay.capture}, {race: [{call: pay.refund}, {call: pay.refund}]}]", "rounds: 3,").exits(0)
    assert {payment.view["refunds"] for payment in wallets.payments.values()} == {2}


def test_a_history_that_is_too_long_is_no_pass(bench):
    steps = "[{call: pay}, {call: pay.cancel}, {call: pay.refund, key: 'k-${n}', repeat: 70}]"
    judge(bench, Wallets(bench), steps).finds({"own.history": "inconclusive"})


def test_an_action_with_no_to_passes_the_lifecycle_checks(bench):
    run = bench.run(bench.contract(Wallets(bench).url, CONTRACT, IN_FLIGHT), "--only", "lifecycle.*")
    run.finds({"lifecycle.actions": "pass", "lifecycle.transitions": "pass", "lifecycle.race": "pass"})


@each({
    "no moves": ("checks: [{id: a, history: true, steps: [{send: {path: /}}]}]", "no call or deliver"),
    "empty invariant": ("operations: {pay: {invariants: {idle: [{send: {path: /}}]}}}", "nothing to expect"),
    "an invariant that may send nothing": ("operations: {pay: {invariants: {idle: [{deliver: settled, hangup: 1s}, {deliver: unacknowledged}]}}}",
                                           "nothing to expect"),
    "unknown key": ("operations: {pay: {invariants: {odd: [{send: {path: /}, expct: {}}]}}}", "expct"),
    "unknown dependency": ("operations: {pay: {actions: {cancel: {effects: {dependency: psp.void}}}}}", "psp.void"),
})
def test_a_mistake_is_refused_with_its_line(bench, case):
    more, words = case
    bench.kontrak("validate", bench.contract("http://127.0.0.1:1", CONTRACT), bench.write("more.yaml", f"kontrak: 1\n{more}")).refuses("more.yaml:2", words)


def test_a_key_comes_again_at_another_replica(bench):
    first, second = Wallets(bench), Wallets(bench)
    second.payments, second.counts = first.payments, first.counts
    check = "checks: [{id: own.history, history: true, steps: [{call: pay}, {call: pay.capture, key: a}, {call: pay.capture, key: a}]}]"
    api = bench.contract(first.url, f"replicas: [{first.url}, {second.url}]", CONTRACT, IN_FLIGHT, check)
    assert "explore.keys" in bench.run(api, "--only", "own.history").exits(1).check("own.history")["message"]
    second.keys = first.keys
    bench.run(api, "--only", "own.history").exits(0)
