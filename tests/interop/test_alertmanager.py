"""Prometheus Alertmanager as a webhook sender. Its URL is in its configuration, and it retries for ever."""

CONFIGURATION = """
route: {receiver: audit, group_by: [ref], group_wait: 0s, group_interval: 1s, repeat_interval: 1h}
receivers:
  - name: audit
    webhook_configs: [{url: "http://127.0.0.1:LISTENER/alerts", send_resolved: false}]
"""

CONTRACT = """
listen: {address: "127.0.0.1:LISTENER"}
idempotency: false
operations:
  raise_alert:
    request:
      path: /api/v2/alerts
      json: [{labels: {alertname: audit, ref: "${ref}"}}]
sender:
  operation: raise_alert
  path: /alerts
  event: {id: $.groupKey, resource: $.groupLabels.ref}
  retry: {max_attempts: 5, within: 5s}
"""


def start_alertmanager(bench, listener):
    port = bench.reserve_port()
    bench.write("alertmanager.yaml", CONFIGURATION.replace("LISTENER", listener))
    process = bench.start("prometheus-alertmanager", "--config.file=alertmanager.yaml", "--storage.path=data",
                          f"--web.listen-address=127.0.0.1:{port}", "--cluster.listen-address=", "--log.level=error")
    process.wait_for_port(port)
    return f"http://127.0.0.1:{port}"


def test_alertmanager(bench):
    listener = str(bench.reserve_port())
    contract = bench.contract(start_alertmanager(bench, listener), CONTRACT.replace("LISTENER", listener))
    run = bench.run(contract, "--only", "sender.delivers", "--only", "sender.bounded")
    run.finds({"sender.delivers": "pass", "sender.bounded": "fail"}).exits(1)
