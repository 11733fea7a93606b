"""What the engine does around every check: limits, throttling, hooks, clean-up and interrupts."""

import itertools
import signal
import sys
import threading
import time

from support import KONTRAK, PING, Response, each, only, reply
from support.bench import own_check
from support.payments import CONTRACT, COUNTED, Payments
from support.timing import NotYet

TENANTS = "auth: {bearer: first-token}\nidentities: {other_tenant: {bearer: second-token}}"


def test_pace_keeps_within_a_limit(bench):
    turns, opened = itertools.count(), time.monotonic()

    def three_more_each_half_second(request):
        return Response(200 if next(turns) // 3 * 0.49 <= time.monotonic() - opened else 418)

    server = bench.serve(three_more_each_half_second)
    bench.scenario(server.url, "- {send: {path: /}, repeat: 9, concurrency: 9, expect: {status: 200}}",
                   top="limits: {pace: {requests: 3, per: 500ms}}").exits(0)
    assert len(server.requests) == 9


def test_silent_target_is_inconclusive(bench):
    release = threading.Event()
    bench.callback(release.set)
    server = bench.serve(lambda request: release.wait() and Response())
    bench.scenario(server.url, PING, top="limits: {timeout: 300ms}").exits(3).finds({"own.check": "inconclusive"})


def test_unreachable_target_passes_nothing(bench):
    run = bench.run(bench.contract(f"http://127.0.0.1:{bench.reserve_port()}", COUNTED, own_check(PING), """
        rate_limit: {operation: pay, limit: 3, window: 200ms}
        receiver: {path: /hook, event: {json: {id: "${event_id}"}}, signature: {scheme: stripe, secret: whsec_unused}}
    """)).exits(3)
    assert {check["verdict"] for check in run.result["checks"]} == {"inconclusive", "skip"}


def test_throttling_is_waited_out(bench):
    payments = Payments()
    throttle = NotYet(0.99, reply({}, 429, {"Retry-After": "1"}), payments)
    server = bench.serve(lambda request: throttle(request) if request.method == "POST" else payments(request))
    bench.run(bench.contract(server.url, COUNTED), "--only", "idempotency.replay").exits(0)
    refused, repeated = [request for request in server.requests if request.method == "POST"][:2]
    assert throttle.refused == 1
    assert (repeated.body, repeated.headers["Idempotency-Key"]) == (refused.body, refused.headers["Idempotency-Key"])


def test_endless_throttling_is_inconclusive(bench):
    server = bench.serve(reply({}, 429, {"Retry-After": "1"}))
    bench.run(bench.contract(server.url, CONTRACT), "--only", "idempotency.replay").exits(3)
    assert 2 <= len(server.requests) <= 6


def test_failed_control_is_inconclusive(bench):
    run = bench.run(bench.contract(bench.serve(Response(500)).url, CONTRACT), "--only", "idempotency.*").exits(3)
    assert {check["verdict"] for check in run.result["checks"]} == {"inconclusive", "skip"}


def test_skip_names_the_missing_key(bench):
    run = bench.run(bench.contract(bench.serve(Payments()).url, CONTRACT), "--only", "idempotency.restart").exits(3)
    check = run.check("idempotency.restart")
    assert check["reason"] == "missing" and "hooks.restart" in check["message"]


def test_effects_outweigh_answers(bench):
    payments = Payments(remembers_keys=False)

    def one_id_for_all(request):
        answer = payments(request)
        return reply({"id": "pay_1"}, 201) if answer.status == 201 else answer

    server = bench.serve(one_id_for_all)
    bench.run(bench.contract(server.url, COUNTED), "--only", "idempotency.replay").exits(1)


@each({"correct": (True, 0), "duplicating": (False, 1)})
def test_every_resource_is_cleaned_up_once_by_its_owner(bench, case):
    remembers_keys, status = case
    payments = Payments(remembers_keys)
    contract = bench.contract(bench.serve(payments).url, TENANTS, COUNTED)
    checks = [f"idempotency.{name}" for name in ("replay", "concurrent", "mismatch", "distinct-keys")]
    bench.run(contract, *only(*checks)).exits(status)
    payments.assert_cleaned_up()


def test_other_tenant_cleans_up_its_own(bench):
    payments = Payments()
    contract = bench.contract(bench.serve(payments).url, TENANTS, CONTRACT)
    bench.run(contract, "--only", "idempotency.tenant-scope").exits(0)
    assert set(payments.owners.values()) == {"Bearer first-token", "Bearer second-token"}
    payments.assert_cleaned_up()


@each({"keeps keys": (False, 0), "loses keys": (True, 1)})
def test_request_hook_runs_between_the_copies(bench, case):
    forgets, status = case
    payments = Payments()

    def restartable(request):
        if request.target == "/restart" and forgets:
            payments.keys.clear()
        return payments(request)

    server = bench.serve(restartable)
    contract = bench.contract(server.url, COUNTED, "hooks: {restart: {method: POST, path: /restart}}")
    bench.run(contract, "--only", "idempotency.restart").exits(status)
    assert server.targets().count("/restart") == 1


def test_command_needs_allow_exec_and_runs_in_the_folder_of_its_file(bench):
    server = bench.serve(Payments())
    hook = "hooks: {restart: {command: [touch, 'two words; $HOME']}}"
    contract = bench.contract(server.url, COUNTED, hook, name="conf/api.yaml")
    mark = bench.folder / "conf/two words; $HOME"

    bench.run(contract, "--only", "idempotency.restart").refuses("--allow-exec")
    assert server.requests == []
    bench.run(contract, "--only", "idempotency.replay").exits(0)
    assert not mark.exists()
    bench.run(contract, "--only", "idempotency.restart", "--allow-exec").exits(0)
    assert mark.exists()


@each({"exit 1": "{command: ['false']}", "no such program": "{command: [./absent]}", "status 500": "{path: /broken}"})
def test_failed_hook_is_inconclusive(bench, hook):
    payments = Payments()
    server = bench.serve(lambda request: Response(500) if request.target == "/broken" else payments(request))
    contract = bench.contract(server.url, CONTRACT, f"hooks: {{restart: {hook}}}")
    bench.run(contract, "--only", "idempotency.restart", "--allow-exec").exits(3)


def test_probe_that_matches_the_list_itself_passes_nothing(bench):
    made = []

    def omits_an_empty_list(request):
        if request.method == "POST":
            made.append(request.json()["reference"])
            return reply({"id": "pay_1"}, 201)
        found = [reference for reference in made if request.target.endswith(reference)]
        return reply({"payments": found} if found else {})

    probe = '    effects: {path: "/list/${ref}", items: $.payments}'
    run = bench.run(bench.contract(bench.serve(omits_an_empty_list).url, CONTRACT + probe), "--only", "idempotency.replay")
    assert "$.payments[*]" in run.exits(3).check("idempotency.replay")["message"]


def test_command_probe_counts_effects(bench):
    server = bench.serve(Payments())
    bench.write("count.py", """
        import json, os, sys, urllib.request
        print(json.load(urllib.request.urlopen(f"{os.environ['LEDGER']}/count/{sys.argv[1]}"))["count"])
    """)
    probe = f'    effects: {{command: ["{sys.executable}", count.py, "${{ref}}"], count: $}}'
    contract = bench.contract(server.url, CONTRACT.replace("settle: 2s", "settle: 10s") + probe)
    bench.run(contract, "--only", "idempotency.replay", "--allow-exec", env={"LEDGER": server.url}).exits(0)
    assert any(target.startswith("/count/") for target in server.targets())


@each({"SIGINT": signal.SIGINT, "SIGTERM": signal.SIGTERM})
def test_interrupt_cleans_up_and_reports(bench, number):
    # idempotency.retention makes a payment, probes it, and then waits for 80% of ttl.
    payments = Payments()
    server = bench.serve(payments)
    contract = bench.contract(server.url, COUNTED, "idempotency: {ttl: 60s}")
    process = bench.start(KONTRAK, "run", contract, "--only", "idempotency.retention", "--report", "result.json")
    process.wait_for(lambda: "/payments" in server.targets()[:-1], "a payment was made")
    process.child.send_signal(number)
    run = process.finish().exits(128 + number).finds({"idempotency.retention": "inconclusive"})
    assert run.result["interrupted"] == number
    payments.assert_cleaned_up()
