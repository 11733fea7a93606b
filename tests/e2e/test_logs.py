"""The log and metrics checks against logs and counters unlike the demo's."""

import itertools
import threading
import time

from support import Response, each, reply

TOKEN = "logs-test-token-5d1c"
API = f"""
auth: {{bearer: {TOKEN}}}
request_id: {{header: X-Request-Id}}
limits: {{settle: 1s, quiet: 50ms}}
operations:
  pay:
    request: {{path: /payments, json: {{reference: "${{ref}}"}}}}
    read: {{path: "/payments/${{id}}"}}
"""
LOG_FILE = "logs: {file: api.log, signals: {replay: replayed}}"
LOG_COMMAND = "logs: {command: [cat, api.log], signals: {replay: replayed}}"
METRICS = "metrics: {path: /metrics, signals: {replay: replays_total}}"
ALL_PASS = {"logs.request-id": "pass", "logs.signals": "pass", "logs.no-secrets": "pass"}
OLD_LINES = "a line from before the run\n" * 200


class Api:
    """`disturb` gets the log's path just before the first line is written."""

    def __init__(self, bench, disturb=None, leaks=False, metrics=None):
        self.log, self.disturb, self.leaks, self.metrics = bench.folder / "api.log", disturb, leaks, metrics
        self.lock = threading.Lock()
        self.payments = {}
        self.answers = self.replays = 0

    def __call__(self, request):
        with self.lock:
            if request.target == "/metrics":
                return Response(body=self.metrics(self.replays).encode())
            self.answers += 1
            request_id = f"req-{self.answers:06}"
            if self.leaks:
                self.write(f"credentials {request.headers['Authorization']}")
            self.write(f"answered {request_id}")
            return reply(*self.answer(request), {"X-Request-Id": request_id})

    def write(self, line):
        if self.disturb:
            self.disturb(self.log)
            self.disturb = None
        with self.log.open("a") as log:
            print(line, file=log)

    def answer(self, request):
        if request.headers["Authorization"] != f"Bearer {TOKEN}":
            return {"error": "unauthenticated"}, 401
        if request.method == "GET":
            payment = request.target.rpartition("/")[2]
            return ({"id": payment}, 200) if payment in self.payments.values() else ({"error": "not_found"}, 404)
        try:
            request.json()
        except ValueError:
            return {"error": "malformed"}, 400
        key = request.headers["Idempotency-Key"]
        if key in self.payments:
            self.replays += 1
            self.write(f"replayed {key}")
        return {"id": self.payments.setdefault(key, f"pay_{len(self.payments) + 1:06}")}, 201


def audit(bench, api, section, only, *flags):
    return bench.run(bench.contract(bench.serve(api).url, API, section), "--only", only, *flags)


def rotate(log):
    log.rename(log.with_suffix(".1"))


def truncate(log):
    log.write_text("")


DISTURBANCES = {"appended to": (OLD_LINES, None), "rotated": (OLD_LINES, rotate), "truncated": (OLD_LINES, truncate),
                "truncated and regrown": ("old\n", truncate), "absent at the start": (None, None)}


@each(DISTURBANCES)
def test_log_file_is_followed(bench, case):
    old, disturb = case
    if old:
        bench.write("api.log", old)
    audit(bench, Api(bench, disturb), LOG_FILE, "logs.*").exits(0).finds(ALL_PASS)


@each(DISTURBANCES)
def test_leak_is_found_in_a_followed_file(bench, case):
    old, disturb = case
    if old:
        bench.write("api.log", old)
    run = audit(bench, Api(bench, disturb, leaks=True), LOG_FILE, "logs.no-secrets")
    run.exits(1).finds({"logs.no-secrets": "fail"})
    assert TOKEN not in run.stdout + run.stderr + bench.read("result.json")


def test_old_leak_is_ignored(bench):
    bench.write("api.log", f"credentials Bearer {TOKEN}\n")
    audit(bench, Api(bench), LOG_FILE, "logs.no-secrets").exits(0).finds({"logs.no-secrets": "pass"})


def test_old_lines_prove_nothing(bench):
    bench.write("api.log", "".join(f"answered req-{number:06}\n" for number in range(100)))
    api = Api(bench)
    api.log = bench.folder / "elsewhere.log"
    audit(bench, api, LOG_FILE, "logs.request-id").exits(1).finds({"logs.request-id": "fail"})


def test_log_by_command(bench):
    bench.write("api.log", OLD_LINES)
    audit(bench, Api(bench), LOG_COMMAND, "logs.*").refuses("--allow-exec")
    audit(bench, Api(bench), LOG_COMMAND, "logs.*", "--allow-exec").exits(0).finds(ALL_PASS)
    run = audit(bench, Api(bench, leaks=True), LOG_COMMAND, "logs.no-secrets", "--allow-exec")
    run.exits(1).finds({"logs.no-secrets": "fail"})


@each({
    "summed over labels": (lambda n: f'replays_total{{a="x"}} 7\nreplays_total{{a="y",b="z",}} {n}\n', "pass"),
    "escapes in a label": (lambda n: rf'replays_total{{a="q\"}} 5 \n",b="\\"}} {n}' + "\n", "pass"),
    "exponent and timestamp": (lambda n: f"replays_total {n + 10:e} 1700000000000\n", "pass"),
    "no sample at first": (lambda n: "# TYPE replays_total counter\n" + (f"replays_total {n}\n" if n else ""), "pass"),
    "only a label rises": (lambda n: rf'replays_total{{a="\"}} {n} "}} 3' + "\n", "fail"),
    "only the timestamp rises": (lambda n: f"replays_total 3 {1700000000000 + n}\n", "fail"),
    "only a longer name rises": (lambda n: f"replays_total 3\nreplays_total_bytes {n}\n", "fail"),
    "only a comment rises": (lambda n: f"# HELP replays_total {n}\nreplays_total 3\n", "fail"),
})
def test_counter_is_read(bench, case):
    metrics, verdict = case
    run = audit(bench, Api(bench, metrics=metrics), METRICS, "metrics.signals")
    run.exits(0 if verdict == "pass" else 1).finds({"metrics.signals": verdict})


class Reworded(Api):
    """Its lines pass through `reword`, and its request ids through `rename`."""

    def __init__(self, bench, reword, rename=str):
        super().__init__(bench)
        self.reword, self.rename = reword, rename

    def __call__(self, request):
        with self.lock:
            self.answers += 1
            request_id = self.rename(self.answers)
            self.write(f"answered {request_id}")
            return reply(*self.answer(request), {"X-Request-Id": request_id})

    def write(self, line):
        super().write(self.reword(*line.split()))


@each({
    "in colour": (lambda word, name: f"{word} \033[1;32m{name}\033[0m", "req-{}".format, "pass"),
    "with JSON escapes": (lambda word, name: name.replace("/", r"\/").replace("=", r"\u003D"), "Zm9v/{}x==".format, "pass"),
    "a number that is named": (lambda word, name: f"{word} request_id={name}", str, "pass"),
    "a number by chance": (lambda word, name: f"{word} in {name} ms", str, "inconclusive"),
})
def test_request_id_is_recognised(bench, case):
    reword, rename, verdict = case
    audit(bench, Reworded(bench, reword, rename), LOG_FILE, "logs.request-id").finds({"logs.request-id": verdict})


def test_line_of_every_request_is_no_signal(bench):
    class Chatty(Api):
        def answer(self, request):
            self.write(f"replayed=false {request.headers['Idempotency-Key']}")
            return super().answer(request)

    audit(bench, Chatty(bench), LOG_FILE, "logs.signals").finds({"logs.signals": "inconclusive"})


def test_leak_on_an_error_is_found_by_the_check_alone(bench):
    class LeaksOnErrors(Api):
        def answer(self, request):
            body, status = super().answer(request)
            if status == 400:
                self.write(f"bad request with {request.headers['Authorization']}")
            return body, status

    audit(bench, LeaksOnErrors(bench), LOG_FILE, "logs.no-secrets").finds({"logs.no-secrets": "fail"})


@each({"with every write": "write", "with every scrape": "scrape", "with the clock": "clock"})
def test_counter_that_rises_anyway_proves_nothing(bench, cause):
    scrapes, api = itertools.count(), Api(bench)
    count = {"write": lambda: api.answers, "scrape": lambda: next(scrapes), "clock": lambda: int(time.monotonic() * 4)}
    api.metrics = lambda replays: f"replays_total {count[cause]()}\n"
    audit(bench, api, METRICS, "metrics.signals").finds({"metrics.signals": "inconclusive"})


def test_a_signal_is_caused_at_the_replica_whose_counter_is_read(bench):
    sticky, other = (Api(bench, metrics=lambda replays: f"replays_total {replays}\n") for _ in range(2))
    other.payments = sticky.payments
    replicas = f"replicas: [{bench.serve(sticky).url}, {bench.serve(other).url}]"
    audit(bench, sticky, f"{METRICS}\n{replicas}", "metrics.signals").finds({"metrics.signals": "pass"})
