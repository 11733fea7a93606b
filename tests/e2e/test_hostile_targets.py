"""Whatever a target answers, the run ends in 1 GiB, names the cause, and passes nothing that it did not see."""

import gzip
import json
import ssl
import time

from support import PING, Response, each, reply
from support.bench import own_check
from support.hostile import (DEEP, MIB, OK, UNDER_THE_CAP, WIDE, HoldingServer, RawServer, assert_unsure, endless,
                             is_sanitized, run_confined, whole)
from support.keys import make_certificate
from support.payments import CONTRACT, COUNTED, Payments

GZIP = b"Content-Encoding: gzip\r\n"
BOMB = gzip.compress(gzip.compress(bytes(32 * MIB), 1))
LARGE = gzip.compress(b'{"id": "pay_1", "count": 1, "pad": "%s"}' % (b" " * UNDER_THE_CAP)[100:])
BACKTRACKS = "a" * 40 + "!"
QUICK = "limits: {timeout: 500ms}"
PATIENT = "limits: {timeout: 60s}"


def scenario(bench, url, step, top=PATIENT):
    return run_confined(bench, bench.contract(url, top, own_check(f"- {{send: {{path: /}}, {step}}}")), "--only", "own.check")


BROKEN = {
    "endless body": (lambda: endless(OK + b"\r\n", bytes(MIB)), "over 8 MiB"),
    "endless chunks": (lambda: endless(OK + b"Transfer-Encoding: chunked\r\n\r\n", b"10000\r\n%s\r\n" % bytes(65536)), "over 8 MiB"),
    "endless headers": (lambda: endless(OK, b"A: b\r\n" * 500), "over 1000 headers"),
    "long headers": (lambda: endless(OK, b"A: %s\r\n" % (b"b" * 9000)), "over 256 KiB"),
    "endless header": (lambda: endless(OK + b"A: ", b"b" * 9000), "too long"),
    "endless 1xx": (lambda: endless(b"", b"HTTP/1.1 103 Early Hints\r\n\r\n" * 500), "over 256 KiB"),
    "dripping body": (lambda: endless(OK + b"\r\n", b" ", 0.05), "limits.timeout"),
    "dripping headers": (lambda: endless(OK, b"A: b\r\n", 0.05), "limits.timeout"),
    "silence": (lambda: endless(b"", b"", 0.05), "limits.timeout"),
    "not HTTP": (lambda: [b"SSH-2.0-OpenSSH\r\n"], "not HTTP"),
    "cut-off body": (lambda: [OK + b"Content-Length: 9\r\n\r\n{}"], "with 7 bytes"),
    "bomb": (lambda: whole(BOMB, b"Content-Encoding: gzip, gzip\r\n"), "over 8 MiB"),
    "wide window": (lambda: whole(b"\x28\xb5\x2f\xfd\x00\x88", b"Content-Encoding: zstd\r\n"), "Zstandard"),
}


@each(BROKEN)
def test_broken_answer(bench, case):
    answer, cause = case
    server = RawServer(bench, lambda line: answer())
    run = scenario(bench, server.url, "expect: {status: 200}", QUICK if cause == "limits.timeout" else PATIENT)
    assert_unsure(run.exits(3), "own.check", cause)


def test_certificate_that_nobody_vouches_for(bench):
    make_certificate(bench, "server")
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(bench.folder / "server.pem", bench.folder / "server.key")
    assert_unsure(scenario(bench, bench.serve(tls=tls).url, "expect: {status: 200}"), "own.check", "certificate")


def test_huge_retry_after(bench):
    server = bench.serve(reply({}, 429, {"Retry-After": "9" * 400}))
    assert_unsure(scenario(bench, server.url, "expect: {status: 200}"), "own.check", "limits.max_wait")


NESTED = b"[" * 120 + b'"%s"' % (b"x" * 7 * MIB) + b"]" * 120
# Each string alone is within the limit of one search.
MANY_SLOW = json.dumps(["a" * 19 + "!"] * 5000).encode()
UNREADABLE = {
    "deep": (DEEP, "expect: {json: {$.error: {exists: false}}}", "deeper than 128"),
    "wide": (WIDE, "expect: {json: {$.error: {exists: false}}}", "more than 1000000"),
    "deep capture": (DEEP, "expect: {status: 200}, capture: {id: $.id}", "deeper than 128"),
    "deep schema": (DEEP, "expect: {schema: {type: array}}", "deeper than 128"),
    "deep body schema": (DEEP, "expect: {body: {schema: {not: {type: array}}}}", "deeper than 128"),
    "nested captures": (NESTED, "expect: {status: 200}, capture: {all: $..*}", "256 MiB"),
    "matcher": (BACKTRACKS.encode(), "expect: {body: {matches: '^(a+)+$'}}", "too much work"),
    "JSONPath": (MANY_SLOW, """expect: {json: {"$[?match(@, '(a+)+')]": {exists: false}}}""", "too much work"),
    "schema": (MANY_SLOW, "expect: {schema: {items: {not: {pattern: '^(a+)+$'}}}}", "within the limits"),
}


@each(UNREADABLE)
def test_body_past_our_limits_is_not_judged(bench, case):
    body, step, cause = case
    assert_unsure(scenario(bench, bench.serve(Response(200, body)).url, step), "own.check", cause)


@each({"invalid UTF-8": (b'{"name": "\xff\xc0"}', "$.error: {exists: false}"), "nested matches": (NESTED, "$..*: []")})
def test_body_that_is_wrong_fails(bench, case):
    body, rule = case
    scenario(bench, bench.serve(Response(200, body)).url, f"expect: {{json: {{{rule}}}}}").exits(1)


def test_body_that_nothing_reads_may_be_deep(bench):
    scenario(bench, bench.serve(Response(200, DEEP)).url, "expect: {status: 200}").exits(0)


@each({"concurrency": ("repeat: 600, concurrency: 600", 2 * MIB), "race": ("repeat: 200, together: true", 6 * MIB)})
def test_many_unfinished_answers_are_bounded_together(bench, case):
    # Together they are over the 1 GiB that the run has. Larger ones would only take longer to refuse.
    how, size = case
    stream = gzip.compress(bytes(size))[:-8]
    server = HoldingServer(bench, OK + GZIP + b"\r\n" + stream)
    run = scenario(bench, server.url, f"{how}, expect: {{status: 200}}", "limits: {timeout: 2s}")
    message = run.exits(3).check("own.check")["message"]
    assert "256 MiB" in message or "limits.timeout" in message


def test_wide_steps_take_turns(bench):
    step = "{send: {path: /}, repeat: 1000, concurrency: 1000, expect: {status: 200}}"
    checks = "".join(f"  - {{id: own.c{n}, title: Wide, steps: [{step}]}}\n" for n in range(5))
    run = run_confined(bench, bench.contract(f"http://127.0.0.1:{bench.reserve_port()}", "checks:\n" + checks), "--only", "own.*")
    assert_unsure(run, "own.c4", "no response")


def test_polling_keeps_only_the_last_answer(bench):
    server = RawServer(bench, lambda line: whole(LARGE, GZIP))
    scenario(bench, server.url, "hold: 4s, expect: {status: 200}").exits(0)


@each({"large": lambda: whole(LARGE, GZIP, 201), "endless": BROKEN["bomb"][0], "deep": lambda: whole(DEEP, status=201)})
def test_whole_audit_of_such_answers(bench, answer):
    operation = '{request: {path: /p, json: {ref: "${ref}"}}, effects: {path: "/c/${ref}", count: $.count}, read: {path: "/p/${id}"}}'
    contract = bench.contract(RawServer(bench, lambda line: answer()).url, "limits: {settle: 300ms, quiet: 20ms}",
                              "operations:\n" + "".join(f"  op{n}: {operation}\n" for n in range(1 if is_sanitized() else 2)))
    run = run_confined(bench, contract, "--report", "r.html", "--report", "r.har")
    assert run.status in (1, 3)
    assert "pass" not in {check["verdict"] for check in run.checks("idempotency.replay")}


def test_evidence_has_the_head_and_the_size_of_a_large_body(bench):
    secret = "s3cr3t-0f-the-te5t-8Hq2"
    body = (b"." * (16384 - 5) + secret.encode()).ljust(MIB, b".")
    run = scenario(bench, bench.serve(Response(500, body)).url, "expect: {status: 200}", f"secrets: [{secret}]")
    (exchange,) = run.exits(1).result["exchanges"]
    assert exchange["response"]["size"] == MIB and exchange["response"]["body"].endswith(".[reda")


def test_wide_replay_in_another_order(bench):
    members = [f'"k{n}": 1' for n in range(50_000)]
    bodies = ['{"id": 1, %s}' % ",".join(order) for order in (members, members[::-1])]
    seen = set()

    def answer(request):
        key = request.headers["Idempotency-Key"]
        body = bodies[key in seen]
        seen.add(key)
        return Response(201, body.encode())

    contract = bench.contract(bench.serve(answer).url, "operations: {pay: {request: {path: /, json: {}}}}")
    run_confined(bench, contract, "--only", "idempotency.faithful").exits(0)


def test_slow_judging_does_not_fail_another_check(bench):
    def answer(request):
        if request.target == "/slow":
            return Response(200, MANY_SLOW)
        # The first poll is answered while kontrak is busy, and is stale by the time that it is read.
        is_first = server.targets().count("/poll") == 1
        time.sleep(0.1 * is_first)
        return Response(202 if is_first else 200)

    server = bench.serve(answer)
    contract = bench.contract(server.url, """
        checks:
          - {id: own.poll, title: Polls, steps: [{send: {path: /poll}, until: 200ms, expect: {status: 200}}]}
          - id: own.slow
            title: Computes
            steps: [{send: {path: /slow}, repeat: 99, concurrency: 99, expect: {schema: {items: {not: {pattern: '^(a+)+$'}}}}}]
    """)
    run_confined(bench, contract, "--only", "own.*").finds({"own.poll": "pass", "own.slow": "inconclusive"})


def test_probe_that_lists_everything_fits(bench):
    payments = Payments()

    def answer(request):
        if not request.target.startswith("/count/"):
            return payments(request)
        return Response(200, payments(request).body[:-1] + b', "all": [%s0]}' % (b"0," * 100_000))

    contract = bench.contract(bench.serve(answer).url, COUNTED)
    run_confined(bench, contract, "--only", "idempotency.replay" if is_sanitized() else "idempotency.*").exits(0)


def test_watcher_does_not_pass_what_it_could_not_read(bench):
    payments = Payments()
    server = bench.serve(lambda request: Response(200, DEEP) if request.target == "/" else payments(request))
    contract = bench.contract(server.url, CONTRACT, "errors: {code: $.error}",
                              own_check("- {send: {path: /, json: {}}, expect: {status: 200}}"))
    run = run_confined(bench, contract, "--only", "own.check", "--only", "errors.not-in-success")
    assert_unsure(run.finds({"own.check": "pass"}), "errors.not-in-success", "deeper than 128")


PROBES = {
    "deep value": ("{path: /probe, value: $.x}", DEEP, "deeper than 128"),
    "deep items": ("{path: /probe, items: '$.x[*]'}", DEEP, "deeper than 128"),
    "not JSON": ("{path: /probe, value: $.x}", b"<html>", "no JSON"),
    "deep output": ("{command: [cat, body], items: '$.x[*]'}", DEEP, "deeper than 128"),
    "endless output": ("{command: ['yes'], count: $}", b"", "over 8 MiB"),
}


@each(PROBES)
def test_unreadable_probe_is_not_zero(bench, case):
    probe, body, cause = case
    payments = Payments()
    bench.write("body", body)
    server = bench.serve(lambda request: Response(200, body) if request.target == "/probe" else payments(request))
    contract = bench.contract(server.url, CONTRACT + f"    effects: {probe}".replace("/probe", '/probe, headers: {R: "${ref}"}'))
    assert_unsure(run_confined(bench, contract, "--only", "idempotency.replay", "--allow-exec"), "idempotency.replay", cause)


@each({"endpoint": "oauth2: {token_url: URL, client_id: a, client_secret: b}", "command": "command: [head, -c, '99999', /dev/zero]"})
def test_huge_token(bench, auth):
    server = bench.serve(reply({"access_token": "t" * MIB}))
    contract = bench.contract(server.url, f"auth: {{{auth.replace('URL', server.url)}}}",
                              own_check(PING))
    assert_unsure(run_confined(bench, contract, "--only", "own.check", "--allow-exec"), "own.check", "over 64 KiB")


TELEMETRY = {
    "endless log": ("logs: {path: /bomb, signals: {replay: x}}", "over 8 MiB"),
    "endless metrics": ("metrics: {path: /bomb, signals: {replay: x}}", "over 8 MiB"),
    "backtracking log": ("logs: {file: log, signals: {replay: '^(a+)+$'}}", "too much work"),
}


@each(TELEMETRY)
def test_telemetry(bench, case):
    section, cause = case
    payments = Payments()

    def answer(request):
        if request.target == "/bomb":
            return Response(200, BOMB, [("Content-Encoding", "gzip, gzip")])
        with open(bench.folder / "log", "a") as log:
            log.write(f"{'a' * 19}! {request.headers['Idempotency-Key']}\n" * 5000)
        return payments(request)

    bench.write("log", "")
    run = run_confined(bench, bench.contract(bench.serve(answer).url, CONTRACT, section), "--only", f"{section.partition(':')[0]}.signals")
    assert [check for check in run.result["checks"] if check["verdict"] == "inconclusive" and cause in check["message"]]
