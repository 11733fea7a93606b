"""What helps a user along: list, explain, --dry-run, -v and the next step."""

import base64
import re

from support import ROOT, reply
from support.payments import CONTRACT, Payments

TOKEN = "sk_test_5f1c9e27d0"


def test_list_names_each_check_once(bench):
    ids = [line.split()[0] for line in bench.kontrak("list").exits(0).stdout.splitlines()]
    assert len(ids) == len(set(ids)) == bench.kontrak("list", "--markdown").stdout.count("\n### ")
    assert bench.kontrak("list", "rollback.*").exits(0).stdout.split()[:2] == ["rollback.status", "must"]
    bench.kontrak("list", "nothing.*").refuses("no check")


def test_the_check_reference_is_up_to_date(bench):
    assert bench.kontrak("list", "--markdown").stdout == (ROOT / "docs/checks.md").read_text(), "run make docs"


def test_explain_says_what_why_needs_and_fix(bench):
    shown = bench.kontrak("explain", "idempotency.restart").exits(0).stdout
    assert all(text in shown for text in ("Does ", "Why ", "Fix ", "operations, hooks.restart", "release-3", "hook: restart"))
    bench.kontrak("explain", "idempotency.restrat").refuses('did you mean "idempotency.restart"')


def test_explain_shows_every_check(bench):
    shown = bench.kontrak("explain", "idempotency.mismatch").exits(0).stdout
    assert all(text in shown for text in ("call: ${operation}", "edit: ", "outcome: ", "probe: ${operation}.effects"))
    for line in bench.kontrak("list").stdout.splitlines():
        assert f"id: {line.split()[0]}\n" in bench.kontrak("explain", line.split()[0]).exits(0).stdout


def figures(outcome, heading):
    return [int(number) for number in re.findall(r"\d+", outcome.stdout.split(f"\n{heading}\n")[1].splitlines()[0])]


def test_a_dry_run_sends_nothing_and_its_bounds_hold(bench):
    payments = Payments(remembers_keys=False)
    server = bench.serve(payments)
    contract = bench.contract(server.url, CONTRACT)
    dry = bench.run(contract, "--dry-run").exits(0)
    assert server.requests == [] and dry.result is None
    assert server.url in dry.stdout and "idempotency.replay: pay" in dry.stdout and "rate.enforced" not in dry.stdout
    bench.run(contract).exits(1)
    assert 0 < len(server.requests) <= figures(dry, "Requests")[0]
    assert 0 < len(payments.owners) <= figures(dry, "Created resources")[1]


def test_a_dry_run_counts_repeats_and_names_every_host_but_no_credentials(bench):
    steps = f"""
        - {{send: {{path: /a, json: {{url: "https://data.example"}}}}, repeat: 7, expect: {{status: 200}}}}
        - {{send: {{url: "http://ann:{TOKEN}@127.0.0.2:81/b?key={TOKEN}"}}}}
        """
    dry = bench.scenario("http://127.0.0.1:1", steps, "--dry-run").exits(0)
    assert dry.stdout.split("\n\n")[0].split() == ["Hosts", "http://127.0.0.1:1", "http://127.0.0.2:81"]
    assert figures(dry, "Requests") == [96, 8] and figures(dry, "Created resources") == [7, 7]


def test_a_dry_run_starts_no_program(bench):
    contract = bench.contract("http://127.0.0.1:1", CONTRACT, "auth: {command: [touch, started]}")
    bench.run(contract, "--dry-run", "--allow-exec").exits(0)
    assert not (bench.folder / "started").exists()


def test_verbose_shows_each_exchange_redacted_and_as_text(bench):
    echo = {"note": "\x1b[2J", "basic": base64.b64encode(TOKEN.encode()).decode()}
    server = bench.serve(reply(echo, headers={"X-Echo": TOKEN}))
    steps = "- {send: {path: '/n${n}', json: {a: 1}}, repeat: 3, expect: {status: 200}}"
    outcome = bench.scenario(server.url, steps, "-v", "--allow-exec", top=f"auth: {{command: [echo, {TOKEN}]}}").exits(0)
    assert re.findall(r"^> POST .*/(n\d)$", outcome.stderr, re.M) == ["n1", "n2", "n3"]
    assert all(line in outcome.stderr for line in ("> Authorization: Bearer [redacted]", '> {"a":1}', "< 200", "< X-Echo: [redacted]"))
    assert not any(text in outcome.stderr for text in (TOKEN, echo["basic"], "\x1b"))


def test_verbose_shows_commands_and_arrivals_too(bench):
    shown = bench.kontrak("demo", "-v", "--only", "client.retries").exits(0).stderr
    assert "> EXEC " in shown and " arrival at " in shown and "< 503" in shown


def test_a_run_ends_with_the_keys_that_would_turn_on_the_most(bench):
    contract = bench.contract(bench.serve(Payments()).url, CONTRACT)
    hint = bench.run(contract, "--only", "errors.*", "--only", "trace.*").stdout.splitlines()[-2]
    assert hint == "NEXT  add errors.code to turn on up to 3 more checks, or request_id for 3"
    assert "NEXT" not in bench.run(contract, "--only", "errors.malformed").stdout


def test_a_failed_control_is_shown_once_and_in_full(bench):
    server = bench.serve(reply({"error": "The amount needs a currency"}, 422))
    shown = bench.run(bench.contract(server.url, CONTRACT)).exits(3).stdout
    assert shown.count("The amount needs a currency") == shown.count(f"> POST {server.url}/payments") == 1
    assert '"amount":100' in shown and len(server.requests) == 1
