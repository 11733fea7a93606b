"""Signals, closed pipes, a full disk, too few file descriptors and an exhausted budget."""

import signal
import threading

from support import PING, Response, each, only
from support.bench import has_ended, own_check, wait_until
from support.hostile import assert_unsure, run_confined, start_confined
from support.payments import CONTRACT, Payments

PING_CHECK = own_check(PING)
OWN = ("--only", "own.check")


@each({"SIGINT": signal.SIGINT, "SIGTERM": signal.SIGTERM})
def test_signal_during_a_load_step(bench, number):
    server = bench.serve()
    steps = own_check("- {send: {path: /}, repeat: 9000000, concurrency: 8, expect: {status: 200}}")
    contract = bench.contract(server.url, "limits: {max_requests: 9999999}",
                              steps + "\n    finally: [{send: {method: DELETE, path: /made}}]")
    process = start_confined(bench, contract, *OWN)
    process.wait_for(lambda: len(server.requests) > 50, "the load")
    process.child.send_signal(number)
    assert_unsure(process.finish().exits(128 + number), "own.check", "interrupted")
    assert "/made" in server.targets()


def test_signal_during_clean_up_lets_it_finish(bench):
    payments, cleaning, signalled = Payments(), threading.Event(), threading.Event()

    def answer(request):
        if request.method == "DELETE":
            cleaning.set()
            signalled.wait(60)
        return payments(request)

    process = start_confined(bench, bench.contract(bench.serve(answer).url, CONTRACT, "trust_responses: true"),
                             "--only", "idempotency.replay")
    process.wait_for(cleaning.is_set, "the clean-up")
    process.child.send_signal(signal.SIGTERM)
    signalled.set()
    process.finish().exits(143).finds({"idempotency.replay": "pass"})
    payments.assert_cleaned_up()


def test_second_signal_ends_it_and_its_children(bench):
    hangs = "{command: [sh, -c, 'sleep 600 & echo $! >pid.new; mv pid.new pid; wait']}"
    contract = CONTRACT.replace('{method: DELETE, path: "/payments/${id}"}', hangs)
    process = start_confined(bench, bench.contract(bench.serve(Payments()).url, contract),
                             "--only", "idempotency.replay", "--allow-exec")
    process.wait_for((bench.folder / "pid").exists, "the clean-up")
    process.child.send_signal(signal.SIGINT)
    process.child.send_signal(signal.SIGTERM)
    run = process.finish()
    assert run.status in (130, 143) and run.result is None
    wait_until(lambda: has_ended(bench.read("pid").strip()), "the child to end")


NO_READER = "mkfifo pipe; exec 8<>pipe 9>pipe 8<&-;"


@each({"no reader": f"{NO_READER} exec >&9 2>&9", "closed": "exec <&- >&- 2>&-", "full stderr": "exec 2>/dev/full"})
def test_output_that_goes_nowhere_keeps_the_verdict(bench, shell):
    server = bench.serve(Response(500))
    run_confined(bench, bench.contract(server.url, PING_CHECK), *OWN, "--verbose", shell=shell).exits(1).finds({"own.check": "fail"})


def test_full_disk_under_standard_output(bench):
    run = run_confined(bench, bench.contract(bench.serve().url, PING_CHECK), *OWN, shell="exec >/dev/full")
    run.refuses("standard output", "No space left").finds({"own.check": "pass"})


def test_report_that_does_not_fit_leaves_the_old_one(bench):
    bench.write("result.json", '"old"')
    run = run_confined(bench, bench.contract(bench.serve().url, PING_CHECK), *OWN, shell="ulimit -f 4; exec >/dev/null")
    assert run.refuses("result.json", "File too large").result == "old"
    assert not list(bench.folder.glob(".kontrak-*"))


def test_too_few_descriptors_for_the_loop(bench):
    run_confined(bench, bench.contract(bench.serve().url, PING_CHECK), *OWN, shell="ulimit -n 15").refuses("ulimit -n")


@each({str(limit): limit for limit in (16, 32, 64)})
def test_race_with_too_few_descriptors(bench, limit):
    payments = Payments()
    contract = bench.contract(bench.serve(payments).url, CONTRACT.replace("quiet:", "duplicates: 64, quiet:"))
    run = run_confined(bench, contract, "--only", "idempotency.concurrent", shell=f"ulimit -n {limit}")
    assert_unsure(run.exits(3), "idempotency.concurrent", "ulimit -n")
    assert len(payments.deleted) == len(payments.owners)


@each({str(limit): limit for limit in (16, 32, 64)})
def test_too_few_descriptors_blame_nobody(bench, limit):
    demo = bench.serve_demo()
    chosen = only("idempotency.concurrent", "receiver.*", "sender.signature", "client.key")
    run = run_confined(bench, bench.write("demo.yaml", demo.contract), *chosen, "--allow-exec", shell=f"ulimit -n {limit}")
    assert run.status in (0, 3)
    for check in run.result["checks"]:
        assert check["verdict"] in ("pass", "skip") or "ulimit -n" in check["message"], check


@each({str(budget): budget for budget in (1, 5, 25)})
def test_exhausted_budget_still_cleans_up(bench, budget):
    payments = Payments()
    server = bench.serve(payments)
    contract = bench.contract(server.url, CONTRACT.replace("quiet:", f"max_requests: {budget}, quiet:"))
    run = run_confined(bench, contract, "--only", "idempotency.*", "--skip", "idempotency.lost-response")
    assert_unsure(run.exits(3), "idempotency.concurrent", "max_requests")
    assert len(server.requests) <= budget and len(payments.deleted) == len(payments.owners)
