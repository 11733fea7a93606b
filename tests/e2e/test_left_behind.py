"""What a run leaves on the target, and how the reports say so."""

import signal
import threading
import time

from support import DROP, KONTRAK, each, reply
from support.payments import CONTRACT, COUNTED, PROBE, Payments

NO_CLEANUP = CONTRACT[:CONTRACT.index("    cleanup:")]
REPLAY = ("--only", "idempotency.replay")


def test_with_no_cleanup_every_report_counts_them(bench):
    payments = Payments()
    reports = [f"result.{extension}" for extension in ("xml", "md", "html", "har")]
    flags = [word for report in reports for word in ("--report", report)]
    run = bench.run(bench.contract(bench.serve(payments).url, NO_CLEANUP + PROBE), *REPLAY, *flags).exits(0)
    assert run.result["left_behind"] == [{"operation": "pay", "ids": list(payments.owners), "unidentified": []}]
    for output in (run.stdout, *map(bench.read, reports)):
        assert f"Left on the target: {len(payments.owners)} resource" in output


@each({"503": reply({}, 503), "409": reply({}, 409), "a dropped connection": DROP})
def test_a_passing_error_is_outlasted(bench, error):
    payments, refused = Payments(), set()

    def flaky(request):
        if request.method == "DELETE" and request.target not in refused:
            refused.add(request.target)
            return error
        return payments(request)

    run = bench.run(bench.contract(bench.serve(flaky).url, COUNTED), *REPLAY).exits(0)
    payments.assert_cleaned_up()
    assert run.result["left_behind"] == [{"operation": "pay", "ids": [], "unidentified": []}] and not run.result["notes"]


@each({"a refusal is sent once": (403, 1), "a lasting error four times": (500, 4)})
def test_a_failed_cleanup_is_listed(bench, case):
    status, tries = case
    payments = Payments()
    server = bench.serve(lambda request: reply({}, status) if request.method == "DELETE" else payments(request))
    run = bench.run(bench.contract(server.url, COUNTED), *REPLAY).exits(0)
    assert run.result["left_behind"][0]["ids"] == list(payments.owners)
    assert server.targets().count("/payments/pay_1") == tries and f"got {status}" in run.result["notes"][0]


def test_a_hidden_duplicate_is_unidentified(bench):
    payments, first = Payments(remembers_keys=False), {}

    def hiding(request):
        response = payments(request)
        return first.setdefault(request.body, response) if request.method == "POST" else response

    run = bench.run(bench.contract(bench.serve(hiding).url, COUNTED), *REPLAY).exits(1)
    doubled = {ref for ref in payments.references if payments.references.count(ref) > 1}
    assert doubled and set(run.result["left_behind"][0]["unidentified"]) == doubled


def test_a_write_with_no_response_is_unidentified(bench):
    payments = Payments()
    server = bench.serve(lambda request: payments(request) and DROP)
    run = bench.run(bench.contract(server.url, CONTRACT), *REPLAY).exits(3)
    assert run.result["left_behind"] == [{"operation": "pay", "ids": [], "unidentified": payments.references}]
    assert "unknown id" in run.stdout


def test_a_retry_identifies_a_write_that_was_hung_up_on(bench):
    payments = Payments()
    run = bench.run(bench.contract(bench.serve(payments).url, COUNTED), "--only", "idempotency.lost-response")
    assert run.exits(0).result["left_behind"] == [{"operation": "pay", "ids": [], "unidentified": []}]


def test_a_slow_write_is_awaited_after_an_interrupt(bench):
    payments, signalled = Payments(), threading.Event()

    def slow(request):
        response = payments(request)
        if request.method == "POST":
            signalled.wait(60)
            time.sleep(1.3)
        return response

    contract = bench.contract(bench.serve(slow).url, CONTRACT)
    process = bench.start(KONTRAK, "run", contract, *REPLAY, "--report", "result.json")
    process.wait_for(lambda: payments.owners, "a payment was made")
    process.child.send_signal(signal.SIGINT)
    signalled.set()
    process.finish().exits(130)
    payments.assert_cleaned_up()


def test_a_merge_adds_the_shards_up(bench):
    payments = Payments()
    contract = bench.contract(bench.serve(payments).url, NO_CLEANUP)
    for n in (1, 2):
        shard = bench.run(contract, "--only", "idempotency.*", "--shard", f"{n}/2", "--report", f"{n}.json")
        assert shard.result["left_behind"][0]["ids"]
    merged = bench.kontrak("report", "1.json", "2.json", "--report", "result.json").result
    (entry,) = merged["left_behind"]
    assert sorted(entry["ids"]) == sorted(payments.owners)
    assert [note.split()[4] for note in merged["notes"] if note.startswith("Left")] == [str(len(payments.owners))]
