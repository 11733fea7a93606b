"""Audits of small clients, and what kontrak leaves behind when it has run them."""

import json
import signal
import sys
from pathlib import Path

from support import KONTRAK, each, only
from support.bench import has_ended, wait_until

PRELUDE = """
import http.client, json, os, subprocess, sys, time, uuid
from pathlib import Path

KEY, SECRET = str(uuid.uuid4()), os.environ["SECRET"]

def send(method="POST", path="/pay", body="{}"):
    connection = http.client.HTTPConnection(sys.argv[1].removeprefix("http://"))
    try:
        connection.request(method, path, body, {"Idempotency-Key": KEY, "Authorization": SECRET})
        answer = connection.getresponse()
        return answer.status, answer.read().decode()
    except OSError:
        return 0, ""

def retry(attempts=2, **request):
    return any(send(**request)[0] == 201 for _ in range(attempts))
"""

LINGERS = """
helper = subprocess.Popen(["sleep", "600"])
with open("pids", "a") as pids:
    print(os.getpid(), helper.pid, file=pids)
send()
Path("called").touch()
time.sleep(600)
"""


def contract(bench, code, top="", **keys):
    bench.write("client.py", PRELUDE + code + "\n")
    client = {"command": [sys.executable, "-S", "client.py", "${server_url}"], "env": {"SECRET": "${secret}"}, **keys}
    return bench.write("client.yaml", f"kontrak: 1\n{top}\nclient: {json.dumps(client)}\n")


def audit(bench, code, verdicts, top="", **keys):
    outcome = bench.run(contract(bench, code, top, **keys), "--allow-exec", *only(*verdicts), env=own_tmpdir(bench))
    assert not list((bench.folder / "tmp").iterdir()), "a client's folders were left behind"
    return outcome.finds(verdicts)


def own_tmpdir(bench):
    (bench.folder / "tmp").mkdir(exist_ok=True)
    return {"TMPDIR": str(bench.folder / "tmp")}


def assert_no_orphan(bench):
    pids = bench.read("pids").split()
    assert pids
    wait_until(lambda: all(map(has_ended, pids)), "the client and its helper to end")


def test_a_client_needs_allow_exec(bench):
    bench.run(contract(bench, "Path('ran').touch()")).refuses("--allow-exec", "client.yaml:")
    assert not (bench.folder / "ran").exists()


def test_an_eager_client(bench):
    outcome = audit(bench, "sys.exit(not retry())", {
        "client.key": "pass", "client.same-body": "pass", "client.retries": "pass", "client.bounded": "pass",
        "client.exit-status": "pass", "client.no-secret-leak": "pass", "client.no-blind-retry": "fail",
        "client.retry-after": "fail", "client.backoff": "fail", "client.backoff-grows": "skip",
        "client.request-id": "warn", "client.timeout": "skip", "client.token-refresh": "skip",
    }, retry={"min_delay": "20s"})
    assert "attempt 2 of run " in bench.read("result.json")
    outcome.exits(1)


def audit_quirks(bench, quirks, verdicts, **keys):
    command = [sys.executable, "-S", str(Path(__file__).with_name("quirky_client.py")), *quirks.split()]
    keys = {"env": {"URL": "${server_url}", "SECRET": "${secret}"}, "timeout": "1s",
            "retry": {"max_attempts": 3, "within": "8s", "min_delay": "200ms"}, **keys}
    return audit(bench, "", verdicts, command=command, **keys)


# The checks share their runs, so one client shows a fault to each of several.
@each({
    "after_a_timeout": ("new-key:timeout rests-after-timeout new-body:502 leaks:drop exits-0:429 no-id:504 obeys-once", {
        "client.key": ("fail", "after a timeout"), "client.same-body": ("fail", "after a 502"),
        "client.no-secret-leak": ("fail", "dropped connection"), "client.exit-status": ("fail", "429"),
        "client.request-id": ("warn", "504"), "client.retry-after": ("fail", "Retry-After: 1")}),
    "first_of_each": ("repeats:405 free:drop patient-body local-dates leaks-hex", {
        "client.no-secret-leak": ("fail", "output"),
        "client.no-blind-retry": ("fail", "405"), "client.bounded": ("fail", "dropped connections"),
        "client.timeout": ("fail", "in its body"), "client.retry-after": ("fail", "east of UTC")}),
    "on_later_attempts": ("sorts-once counts-by-cause patient-retries leaks-most", {
        "client.no-secret-leak": ("fail", "output"),
        "client.no-blind-retry": ("fail", "repeated the call"), "client.bounded": ("fail", "in turn"),
        "client.timeout": ("fail", "attempt 2")}),
    "endless_401s": ("repeats:401", {"client.no-blind-retry": ("fail", "more than once after a 401")}),
    "spins_on_drops": ("slow no-pause:drop", {"client.backoff": ("fail", "dropped connections")}),
    "junk_on_a_503": ("slow odd-is-zero:503", {"client.odd-retry-after": ("warn", "503s that say")}),
    "sits_out_an_hour": ("odd-is-fatal sits-it-out", {"client.odd-retry-after": ("warn", "an hour")}),
})
def test_a_subtle_fault_is_found(bench, case):
    quirks, findings = case
    outcome = audit_quirks(bench, quirks, {check: verdict for check, (verdict, _) in findings.items()})
    for check, (_, words) in findings.items():
        assert words in outcome.check(check)["message"]


@each({
    "token_in_body": ("token-in-body odd-is-fatal", {"token_path": "/token"},
                      "key same-body no-blind-retry token-refresh request-id odd-retry-after bounded retry-after"),
    "reads_no_body": ("reads-no-body", {}, "exit-status timeout"),
    "vendor_errors": ("vendor", {"responses": {
        status: {"json": {"kind": "passing"}, "headers": {"Should-Retry": "yes"}} for status in (429, 503)}}, "retries"),
    "tls": ("", {"tls": True, "env": {"URL": "${server_url}", "SECRET": "${secret}", "CA": "${server_ca}"}},
            "retries timeout"),
})
def test_an_odd_design_passes(bench, case):
    quirks, keys, checks = case
    audit_quirks(bench, quirks, {f"client.{name}": "pass" for name in checks.split()}, **keys)


def test_each_broken_run_is_listed(bench):
    outcome = audit_quirks(bench, "repeats:403 repeats:422", {"client.no-blind-retry": "fail"})
    assert sorted(item["case"] for item in outcome.check("client.no-blind-retry")["findings"]) == ["403", "422"]


def test_a_client_that_does_not_trust_the_certificate(bench):
    outcome = audit_quirks(bench, "", {"client.retries": "inconclusive"}, tls=True)
    assert "${server_ca}" in outcome.check("client.retries")["message"]


@each({"declared": {"key": False}, "get": {"call": {"method": "GET"}}})
def test_a_call_that_needs_no_key(bench, case):
    assert audit(bench, "", {"client.key": "skip"}, **case).check("client.key")["reason"] == "not-applicable"


def test_a_client_with_no_secret_has_none_to_keep(bench):
    audit(bench, "send()", {"client.no-secret-leak": "skip"}, env={"SECRET": "its own"})


def test_a_client_that_never_retries(bench):
    audit(bench, "send()", {"client.retries": "warn", "client.same-body": "skip", "client.retry-after": "skip",
                            "client.key": "pass", "client.exit-status": "fail"})


def test_only_the_runs_that_are_needed_are_made(bench):
    audit(bench, "print(sys.argv[1], file=open('runs', 'a'))\nretry()", {"client.retries": "pass"})
    assert len(bench.read("runs").split()) == 4


def test_a_client_that_cannot_start(bench):
    outcome = audit(bench, "", {"client.key": "inconclusive"}, command=["./no-such-client"])
    assert "cannot start ./no-such-client" in outcome.check("client.key")["message"]


def test_a_client_that_makes_no_call(bench):
    outcome = audit(bench, "send(path='/other')\nsys.exit('lost')", {"client.no-blind-retry": "inconclusive"},
                    call={"path": "/pay"})
    for part in ("made no call", "exited with 1", "POST /other", "lost"):
        assert part in outcome.check("client.no-blind-retry")["message"]


@each({
    "query": ({"query": "key"}, "path='/pay?key=' + KEY", "pass"),
    "body": ("$.key", "body=json.dumps({'key': KEY})", "pass"),
    "elsewhere": ({"header": "X-Key"}, "", "fail"),
})
def test_the_key_is_read_where_the_contract_says(bench, case):
    location, request, verdict = case
    audit(bench, f"send({request})", {"client.key": verdict}, key=location)


def test_routes_and_a_request_id_in_the_body(bench):
    code = "path = json.loads(send('POST', '/where')[1])['path']\nprint(json.loads(send(path=path)[1])['meta']['id'])"
    audit(bench, code, {"client.request-id": "pass", "client.no-blind-retry": "pass"}, top="request_id: $.meta.id",
          routes=[{"path": "/where", "json": {"path": "/pay"}}])


@each({
    "stream": ("print(SECRET, file=sys.stderr)", "standard error"),
    "across_chunks": ("Path.home().joinpath('big').write_text('.' * 65530 + SECRET)", "$HOME/big"),
    "locked_folder": ("d = Path(os.environ['TMPDIR'], 'd'); d.mkdir(); (d / 'f').write_text(SECRET); d.chmod(0)",
                      "$TMPDIR/d/f"),
})
def test_a_leak_is_found_and_not_repeated(bench, case):
    code, place = case
    outcome = audit(bench, f"print(SECRET, file=open('secrets', 'a'))\nsend()\n{code}", {"client.no-secret-leak": "fail"})
    assert place in outcome.check("client.no-secret-leak")["message"]
    for secret in bench.read("secrets").split():
        assert secret not in outcome.stdout + outcome.stderr + bench.read("result.json")


def test_a_link_out_of_home_is_not_followed(bench):
    bench.write("kept/file", "mine")
    audit(bench, "Path.home().joinpath('link').symlink_to(Path('kept').resolve())\nsend()",
          {"client.no-secret-leak": "pass"})
    assert bench.read("kept/file") == "mine"


def test_output_past_the_cap_clears_nothing(bench):
    audit(bench, "if send()[0] == 400: print('.' * (9 << 20), SECRET)", {"client.no-secret-leak": "inconclusive"})


def test_no_orphan_after_the_bounds(bench):
    audit(bench, LINGERS, {"client.bounded": "fail", "client.exit-status": "inconclusive", "client.timeout": "fail",
                           "client.no-blind-retry": "inconclusive"},
          retry={"within": "300ms"}, timeout="100ms")
    assert_no_orphan(bench)


def test_no_orphan_after_max_wait(bench):
    audit(bench, LINGERS, {"client.bounded": "inconclusive"}, top="limits: {max_wait: 5s}")
    assert_no_orphan(bench)


def test_no_orphan_after_an_interrupt(bench):
    process = bench.start(KONTRAK, "run", contract(bench, LINGERS), "--allow-exec", env=own_tmpdir(bench))
    process.wait_for((bench.folder / "called").exists, "the client's call")
    process.child.send_signal(signal.SIGINT)
    process.finish().exits(130)
    assert_no_orphan(bench)
    assert not list((bench.folder / "tmp").iterdir())
