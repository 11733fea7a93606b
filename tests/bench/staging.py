"""Audits through a gateway that is slow, small and a little broken, and an audit of a large API."""

import threading
import time
import uuid
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from measure import cost_of, show, show_alarms, start_target
from speed import OPERATION
from support import KONTRAK, Bench, Response, reply
from support.gateway import Gateway, LaggingReads, forward_to
from support.server import Request, Script

AUDITS, AT_ONCE = 20, 5

# The demo's own contract shortens these for an instant server.
DEFAULTS = "limits: null\nidempotency: {ttl: 24h}"
# A client does not go through the gateway, and a read that lags rightly breaks sender.after-commit.
SKIPPED = ("--skip", "client.*", "--skip", "sender.after-commit")

PAY = """
operations:
  pay:
    request: {path: /pay, json: {reference: "${ref}", amount: 100}}
    effects: {path: "/count/${ref}", count: $.count}
"""


def behind_gateway(bench: Bench, api: Script, reads: str) -> str:
    gateway = Gateway(LaggingReads(api, reads, lag=1), latency=0.08, jitter=0.02, errors=0.01, workers=4, service=0.005)
    return bench.serve(gateway).url


class RacyPayments:
    """Stores a key 5 ms after it has looked it up."""

    def __init__(self) -> None:
        self.keys: dict[str, Response] = {}
        self.counts: Counter[str] = Counter()
        self.lock = threading.Lock()

    def __call__(self, request: Request) -> Response:
        if request.method == "GET":
            return reply({"count": self.counts[request.target.rpartition("/")[2]]})
        key = request.headers["Idempotency-Key"]
        if key not in self.keys:
            time.sleep(0.005)
            with self.lock:
                self.counts[request.json()["reference"]] += 1
                self.keys[key] = reply({"id": uuid.uuid4().hex}, 201)
        return self.keys[key]


def audit_demo(_: int) -> list[Any]:
    with Bench() as bench:
        demo = bench.serve_demo()
        url = behind_gateway(bench, forward_to(demo.url), "/v1/")
        files = bench.write("demo.yaml", demo.contract.replace(demo.url, url)), bench.contract(url, DEFAULTS)
        process = bench.start(KONTRAK, "run", *files, *SKIPPED, "--report", "result.json")
        process.child.wait()
        return process.finish().result["checks"]


def audit_race(_: int) -> bool:
    with Bench() as bench:
        contract = bench.contract(behind_gateway(bench, RacyPayments(), "/count/"), PAY)
        outcome = bench.run(contract, "--only", "idempotency.concurrent", "--only", "idempotency.replay")
        return outcome.check("idempotency.concurrent")["verdict"] == "fail"


def staging_demo(bench: Bench) -> Iterator[bool]:
    with ThreadPoolExecutor(AT_ONCE) as pool:
        audits = list(pool.map(audit_demo, range(AUDITS)))
    yield show_alarms("The correct demo on staging", audits)


def staging_race(bench: Bench) -> Iterator[bool]:
    with ThreadPoolExecutor(AT_ONCE) as pool:
        caught = sum(pool.map(audit_race, range(AUDITS)))
    yield show("A 5 ms race on staging", f"caught in {caught} audits of {AUDITS}", "19 at least", caught >= 19)


def large_api(bench: Bench) -> Iterator[bool]:
    url = start_target(bench)
    operations = ["".join(OPERATION.replace("NAME", str(n)).replace("/safe/", "/large/") for n in range(count)) for count in (30, 300)]
    small, large = (cost_of(bench, KONTRAK, "run", bench.contract(url, "operations:" + each), "--report", "large.json") for each in operations)
    yield show("300 operations, 20 KB responses", f"{large.mebibytes:.0f} MiB; cpu {large.cpu:.1f} s: {large.cpu / small.cpu:.1f} times that of 30",
               "256 MiB and 12 times at most", large.mebibytes <= 256 and large.cpu <= 12 * small.cpu)
