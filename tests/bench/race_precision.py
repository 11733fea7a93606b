"""How tight a race is, how often it finds a narrow window, and whether load causes false alarms."""

import json
import os
import statistics
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from measure import show, show_alarms, start_target
from support import Bench

RACES, RACE_AUDITS, DEMO_AUDITS, AT_ONCE = 50, 100, 30, 3

GATHER = "- {send: {path: /gather, json: {amount: 100}}, repeat: 20, together: true, expect: {status: 200}}"
RACY = """
operations:
  pay:
    request: {path: /racy/pay, json: {reference: "${ref}", amount: 100}}
    effects: {path: "/count/${ref}", count: $.count}
"""


def spread(bench: Bench) -> Iterator[bool]:
    bench.start("openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-subj", "/CN=bench",
                "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", "key.pem", "-out", "cert.pem").finish().exits(0)
    for name, url in (("HTTP", start_target(bench)), ("TLS", start_target(bench, "cert.pem", "key.pem"))):
        races = [bench.scenario(url, GATHER, top="tls: {ca: cert.pem}").exits(0).result for _ in range(RACES)]
        spreads = [json.loads(race["exchanges"][0]["response"]["body"])["spread"] / 1000 for race in races]
        median = statistics.median(spreads)
        yield show(f"20 racing copies over {name}", f"first to last {median:.2f} ms; the widest of {RACES} {max(spreads):.2f} ms",
                   "1 ms at most", median <= 1)


def narrow_window(bench: Bench) -> Iterator[bool]:
    """Whole audits, so that the race has the other checks' traffic beside it."""
    url = start_target(bench)

    def audit(_: int) -> bool:
        with Bench() as own:
            return own.run(own.contract(url, RACY)).check("idempotency.concurrent")["verdict"] == "fail"

    with ThreadPoolExecutor(AT_ONCE) as pool:
        caught = sum(pool.map(audit, range(RACE_AUDITS)))
    yield show("A race with a 1 ms window", f"caught in {caught} audits of {RACE_AUDITS}", "99 at least", caught >= 99)


def under_load(bench: Bench) -> Iterator[bool]:
    for _ in os.sched_getaffinity(0):
        bench.start(sys.executable, "-c", "while True: pass")

    def audit(_: int) -> list[Any]:
        with Bench() as own:
            return own.kontrak("demo", "--report", "result.json").result["checks"]

    with ThreadPoolExecutor(AT_ONCE) as pool:
        audits = list(pool.map(audit, range(DEMO_AUDITS)))
    yield show_alarms("The correct demo, every core busy", audits)
