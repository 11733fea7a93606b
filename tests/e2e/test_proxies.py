"""The proxy variables. The proxy is a test server that forwards nothing."""

from support import each

STEP = "- {send: {path: /a}, expect: {status: 200}}"


def test_a_remote_host_goes_through_the_proxy(bench):
    proxy = bench.serve()
    bench.scenario("http://api.example.invalid", STEP, env={"http_proxy": proxy.url}).exits(0)
    assert proxy.targets() == ["http://api.example.invalid/a"]


@each({"http_proxy": "http_proxy", "ALL_PROXY": "ALL_PROXY"})
def test_loopback_never_does(bench, name):
    proxy, server = bench.serve(), bench.serve()
    bench.scenario(server.url, STEP, env={name: proxy.url}).exits(0)
    assert (proxy.targets(), server.targets()) == ([], ["/a"])


def test_a_dry_run_shows_what_is_in_effect(bench):
    contract = bench.contract("http://127.0.0.1:1")
    env = {"HTTPS_PROXY": "http://ann:hunter2@127.0.0.1:2", "HTTP_PROXY": "http://127.0.0.1:3", "no_proxy": ".internal"}
    shown = bench.run(contract, "--dry-run", env=env).exits(0).stdout
    assert "(never for loopback)\n  HTTPS_PROXY=http://[redacted]@127.0.0.1:2\n  no_proxy=.internal\n" in shown
    assert "Proxies" not in bench.run(contract, "--dry-run").exits(0).stdout


@each({
    "unset": ({}, "{}", "localhost,127.0.0.1"),
    "inherited in capitals": ({"NO_PROXY": ".internal"}, "{}", ".internal,localhost,127.0.0.1"),
    "in the contract": ({}, "{no_proxy: .own}", ".own,localhost,127.0.0.1"),
    "all hosts": ({"no_proxy": "*"}, "{}", "*"),
})
def test_an_audited_client_reaches_loopback(bench, case):
    env, own, expected = case
    client = f"client: {{command: [sh, -c, 'echo \"$no_proxy $NO_PROXY\" >seen'], env: {own}}}"
    bench.run(bench.contract("http://127.0.0.1:1", client), "--allow-exec", "--only", "client.retries", env=env)
    assert bench.read("seen") == f"{expected} {expected}\n"
