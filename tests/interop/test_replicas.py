"""Two replicas behind nginx."""

from pathlib import Path

from support.nginx import start_nginx

ORDERS = """
limits: {settle: 500ms}
operations:
  order:
    request: {path: /orders, json: {reference: "${ref}"}}
    effects: {path: "/count/${ref}", count: $.count}
"""


def start_stack(bench, keys):
    store, *replicas = (bench.reserve_port() for _ in range(3))
    redis = bench.start("redis-server", "--bind", "127.0.0.1", "--port", str(store), "--save", "")
    redis.wait_for_port(store)
    for port in replicas:
        replica = bench.start("/usr/bin/python3", Path(__file__).with_name("replica.py"), str(port), str(store), keys)
        replica.wait_for_port(port)
    upstream = "upstream api {" + "".join(f"server 127.0.0.1:{port};" for port in replicas) + "}"
    return bench.contract(start_nginx(bench, upstream, "location / { proxy_pass http://api; }"), ORDERS)


def test_keys_in_redis_replay(bench):
    bench.run(start_stack(bench, "redis"), "--only", "idempotency.replay").exits(0).finds({"idempotency.replay": "pass"})


def test_keys_in_each_process_fail_ten_times_in_ten(bench):
    contract = start_stack(bench, "process")
    for _ in range(10):
        bench.run(contract, "--only", "idempotency.replay").exits(1).finds({"idempotency.replay": "fail"})
