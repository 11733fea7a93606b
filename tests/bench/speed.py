"""kontrak beside k6 and wrk, against nginx; how an audit grows with its operations; the demo and a large report."""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path

from measure import cost_of, medians, show, start_target
from support import KONTRAK, Bench
from support.nginx import start_nginx

NGINX_SERVER = """
default_type application/json;
add_header X-Request-Id $request_id;
return 200 '{"id":"pay_1","status":"succeeded","amount":{"value":150000,"currency":"IDR"}}';
"""

CHECK = """
checks:
  - id: bench.load
    steps:
      - send: {path: /payments/1}
        repeat: COUNT
        concurrency: WIDTH
        expect:
          status: 200
          headers: {Content-Type: application/json}
          json: {$.status: succeeded}
"""

K6_SCRIPT = """
import http from 'k6/http';
import { check } from 'k6';
export const options = { vus: WIDTH, iterations: COUNT, thresholds: { checks: ['rate==1'] } };
export default function () {
  check(http.get('URL/payments/1'), {
    status: (answer) => answer.status === 200,
    header: (answer) => answer.headers['Content-Type'] === 'application/json',
    field: (answer) => answer.json('status') === 'succeeded',
  });
}
"""

OPERATION = """
  write_NAME:
    request: {path: /safe/NAME, json: {reference: "${ref}", amount: 100}}
    effects: {path: "/count/${ref}", count: $.count}
"""


def runners(bench: Bench, url: str, count: int, width: int) -> list[list[str | Path]]:
    def filled(text: str) -> str:
        return text.replace("COUNT", str(count)).replace("WIDTH", str(width)).replace("URL", url)

    return [[KONTRAK, "run", bench.contract(url, filled(CHECK), name=f"{count}.yaml")],
            [os.environ["K6"], "run", "--quiet", "--no-usage-report", "--address", "", bench.write(f"{count}.js", filled(K6_SCRIPT))]]


def against_k6(bench: Bench) -> Iterator[bool]:
    url = start_nginx(bench, "keepalive_requests 1000000;", NGINX_SERVER)
    for what, count, width, measure, share in (("1 request, whole process", 1, 1, "wall", 2),
                                               ("2,000 requests, one at a time", 2000, 1, "cpu", 3),
                                               ("20,000 requests, 64 in flight", 20000, 64, "cpu", 3)):
        ours, theirs = (getattr(cost, measure) for cost in medians(bench, *runners(bench, url, count, width)))
        yield show(what, f"{measure} {ours:.3f} s, k6 {theirs:.3f} s: 1/{theirs / ours:.1f}", f"1/{share} at most", ours * share <= theirs)

    fewer, more = medians(bench, runners(bench, url, 20000, 64)[0], runners(bench, url, 200000, 64)[0])
    yield show("200,000 requests", f"cpu {more.cpu:.2f} s: {more.cpu / fewer.cpu:.1f} times 20,000; {more.mebibytes:.1f} MiB",
               "12 times and 32 MiB at most", more.cpu <= 12 * fewer.cpu and more.mebibytes <= 32)

    ceiling = cost_of(bench, "wrk", "--threads", "1", "--connections", "64", "--duration", "3s", f"{url}/payments/1")
    (sent,) = re.findall(r"(\d+) requests in", bench.read("output"))
    print(f"      {'wrk, which asserts nothing':<36}cpu {ceiling.cpu / int(sent) * 20000:.3f} s for 20,000")


def against_size(bench: Bench) -> Iterator[bool]:
    url = start_target(bench)
    audits: list[list[str | Path]] = [
        [KONTRAK, "run", bench.contract(url, "operations:" + "".join(OPERATION.replace("NAME", str(n)) for n in range(count)),
                                        name=f"audit-{count}.yaml")] for count in (10, 100)]
    ten, hundred = medians(bench, *audits)
    for measure, unit, most in (("cpu", "s", 12), ("mebibytes", "MiB", 12), ("wall", "s", 4)):
        small, large = getattr(ten, measure), getattr(hundred, measure)
        yield show(f"100 operations: {'memory' if unit == 'MiB' else measure}", f"{large:.2f} {unit}: {large / small:.1f} times the {small:.2f} {unit} of 10",
                   f"{most} times at most", large <= most * small)


def requests_for_each(bench: Bench) -> Iterator[bool]:
    url, count = start_target(bench), 10
    operations = "".join(OPERATION.replace("NAME", str(n)) for n in range(count))
    result = bench.run(bench.contract(url, "operations:" + operations)).exits(0).result
    sent, made = result["requests"] / count, sum(len(left["ids"]) for left in result["left_behind"]) / count
    yield show("An operation with a probe", f"{sent:.0f} requests, which make {made:.0f} resources", "250 requests at most", sent <= 250)

    full = bench.kontrak("demo", "--only", "*@create_payment", "--report", "result.json").exits(0).result
    print(f"      {'create_payment of the demo':<36}{full['requests']} requests")


def demo_and_report(bench: Bench) -> Iterator[bool]:
    demo = cost_of(bench, KONTRAK, "demo", "--report", "demo.json")
    yield show("The whole demo", f"wall {demo.wall:.1f} s; {demo.mebibytes:.1f} MiB", "45 s and 32 MiB at most",
               demo.wall <= 45 and demo.mebibytes <= 32)

    result = json.loads(bench.read("demo.json"))
    checks, exchanges, step = result["checks"], result["exchanges"], result["exchanges"][-1]["id"]
    result["checks"] = [{**check, "subject": f"{check['subject']}_{copy}", "evidence": [cited + copy * step for cited in check["evidence"]]}
                        for copy in range(7) for check in checks]
    result["exchanges"] = [{**exchange, "id": exchange["id"] + copy * step} for copy in range(7) for exchange in exchanges]
    (page,) = medians(bench, [KONTRAK, "report", bench.write("large.json", json.dumps(result).encode()), "--report", "large.html"])
    yield show(f"{len(result['checks']):,} checks as HTML", f"wall {page.wall:.2f} s, with {len(result['exchanges']):,} exchanges",
               "1 s at most", page.wall <= 1)
