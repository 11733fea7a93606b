"""Secrets that no key of the contract holds by themselves."""

from support import each, reply

SECRET = "hunter2Xy93kd"


@each({
    "a password in base_url": ("http://ann:${env.KEY}@HOST", "", "{path: /}"),
    "a token as the user": (f"http://{SECRET}@HOST", "", "{path: /}"),
    "a password in a request's url": ("http://HOST", "", "{url: 'http://ann:${env.KEY}@HOST/'}"),
    "a part of a header": ("http://HOST", "auth: {header: {X-Auth: 'key=${env.KEY}; v=1'}}", "{path: /}"),
    "a cookie's value": ("http://HOST", "headers: {Cookie: 'sid=${env.KEY}'}", "{path: /}"),
})
def test_no_output_holds(bench, case):
    url, top, request = case
    host = bench.serve(reply({"unknown": SECRET})).url.removeprefix("http://")
    check = f"checks: [{{id: own.echo, steps: [{{send: {request}, expect: {{status: 201}}}}]}}]"
    contract = bench.contract(url.replace("HOST", host), top, check.replace("HOST", host))
    run = bench.run(contract, "-v", env={"KEY": SECRET}).exits(1)
    printed = bench.kontrak("validate", "--print", contract, env={"KEY": SECRET}).exits(0).stdout
    assert "[redacted]" in run.stdout and SECRET not in f"{run.stdout}{run.stderr}{run.result}{printed}"


def test_a_dry_run_hides_a_secret_in_a_host(bench):
    contract = bench.contract(f"http://{SECRET}.localhost:1", f"secrets: [{SECRET}]")
    assert "  http://[redacted].localhost:1\n" in bench.run(contract, "--dry-run").exits(0).stdout
