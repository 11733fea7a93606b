"""verify --policy: a partner cannot certify a broken API, and an honest one passes."""

import json
import re
from datetime import datetime, timedelta, timezone

from support import KONTRAK, ROOT, Response, each, only, reply
from support.keys import make_key

# What a platform hands out: no address, no credentials and no probe.
SUITE = """
kontrak: 1
require: [idempotency.replay, idempotency.faithful, idempotency.mismatch]
levels: {idempotency.faithful: must}
limits: {settle: 1s, quiet: 50ms}
idempotency: {marker: {header: Idempotent-Replayed}}
vars: {other_currency: USD}
operations:
  create_quote:
    request:
      path: /v1/quotes
      json: {reference: "${ref}", amount: {value: 2500, currency: IDR}}
    vary: {$.amount.currency: "${other_currency}"}
  create_payment:
    request:
      path: /v1/payments
      json: {reference: "${ref}", amount: {value: 2500, currency: IDR}}
"""
PARTNER = """
name: Partner
base_url: URL
auth: {bearer: demo-token-other-52be81}
hooks: {restart: {method: POST, path: /test/restart}}
operations:
  create_quote:
    effects: {path: "/v1/ledger/quotes/${ref}", count: $.count}
  create_payment:
    effects: {path: "/v1/ledger/payments/${ref}", count: $.count}
"""
REQUIRED = ("--only", "idempotency.replay", "--only", "idempotency.faithful", "--only", "idempotency.mismatch")


def sign(bench, result="saved.json"):
    make_key(bench, "partner")
    bench.write("certificate.json", bench.kontrak("certify", result, "--key", "partner.pem").exits(0).stdout)


def verify(bench, *flags, env=None):
    return bench.kontrak("verify", "certificate.json", "--key", "partner.pub.pem", *flags, env=env)


def refusal(bench, *flags, env=None):
    """The causes, of a certificate that verifies when nothing is asked of it."""
    verify(bench).exits(0)
    outcome = verify(bench, *(flags or ("--policy", "suite.yaml")), env=env).exits(1)
    assert "REFUSED" in outcome.stdout and "VERIFIED" not in outcome.stdout
    return " ".join(outcome.stderr.split())


def certify_demo(bench, *flags, fault=None, trick="{}", suite=SUITE, env=None):
    demo = bench.serve_demo(*(("--fault", fault) if fault else ()))
    files = [bench.write("suite.yaml", suite), bench.write("partner.yaml", PARTNER.replace("URL", demo.url)),
             bench.write("trick.yaml", trick)]
    bench.kontrak("run", *files, *flags, "--report", "saved.json", env=env).exits(0)
    sign(bench)
    return files


def edit_result(bench, change):
    result = json.loads(bench.read("saved.json"))
    change(result)
    bench.write("saved.json", json.dumps(result))
    sign(bench)


def test_an_honest_partner_on_another_address_passes(bench):
    certify_demo(bench, *REQUIRED, trick="""
        limits: {settle: 1500ms, duplicates: 25, timeout: 20s}
        headers: {X-Partner: acme}
        request_id: {header: X-Request-Id}
        errors: {code: $.error.code, malformed: [400, 415]}
        levels: {rate.*: off}
        waivers: [{check: trace.unique, reason: Not asked for}]
        receiver: {path: /webhooks, signature: {scheme: xendit, secret: t0ken-81f3a9}, tolerance: 1h, event: {json: {a: 1}}}
        """)
    assert "meets the policy" in verify(bench, "--policy", "suite.yaml", "--max-age", "1h").exits(0).stdout


def test_the_demo_meets_its_own_contract_with_no_address(bench):
    demo = bench.serve_demo()
    contract = demo.contract.replace("\n...\n", "\nrequire: [idempotency.replay, receiver.accepts]\n")
    bench.write("suite.yaml", contract.replace(demo.url, "${env.SUITE_URL}"))
    bench.kontrak("run", "suite.yaml", "--only", "idempotency.replay", "--only", "receiver.accepts",
                  "--report", "saved.json", env={"SUITE_URL": demo.url}).exits(0)
    sign(bench)
    verify(bench, "--policy", "suite.yaml").exits(0)


UNGATED = "require: null\n"
EASY_CHECK = "checks: [{id: easy, steps: [{send: {path: /metrics}, expect: {status: 200}}]}]"
MISMATCH = "idempotency.mismatch for create_quote is required, but "
ANY_SUCCESS = "{status: 2xx, json: {$.id: {exists: true}}}"


@each({
    "--only": ("body-ignored", UNGATED, ("--only", "idempotency.replay"), MISMATCH + "was deselected"),
    "--skip": ("body-ignored", UNGATED, (*REQUIRED, "--skip", "*.mismatch"), MISMATCH + "was deselected"),
    "a waiver": ("body-ignored", "waivers: [{check: '*', reason: Soon}]", REQUIRED, MISMATCH + "failed, and was waived"),
    "a lower level": ("body-ignored", "levels: {idempotency.mismatch: should}", REQUIRED, MISMATCH + "failed, and only warned"),
    "a level of off": ("body-ignored", UNGATED + "levels: {idempotency.mismatch: off}", REQUIRED, "off under levels"),
    "a bent outcome": ("body-ignored", f"idempotency: {{mismatch: {ANY_SUCCESS}}}", REQUIRED,
                       'idempotency.mismatch is {"status":"2xx"'),
    "one in each operation": ("body-ignored", f"""
        operations:
          create_quote: &bent {{idempotency: {{mismatch: {ANY_SUCCESS}}}}}
          create_payment: *bent
        """, REQUIRED, "operations.create_payment.idempotency.mismatch is"),
    "a key taken away": ("unmarked-replay", "idempotency: {marker: null}", REQUIRED,
                         "idempotency.marker is in the policy, and not in the certified contract"),
    "a section turned off": ("body-ignored", UNGATED + "idempotency: false\n" + EASY_CHECK,
                             (*REQUIRED, "--only", "easy"), "idempotency is turned off"),
})
def test_a_broken_demo_is_refused(bench, case):
    fault, trick, flags, cause = case
    files = certify_demo(bench, *flags, fault=fault, trick=trick)
    assert cause in refusal(bench)
    bench.kontrak("run", *files[:2], *REQUIRED).exits(1)


# The rest are about the contract alone, so one cheap check of the policy's own stands in for the run.
OWN = """
require: [suite.open]
vars: {greeting: hello, tenant: "${env.TENANT}"}
checks:
  - id: suite.open
    steps:
      - send: {path: "/open/${tenant}", headers: {Authorization: "Bearer suite-token-5d1c07"}, json: {price: 10.10}}
        expect: {status: 200, json: {$.word: "${greeting}"}}
operations:
  pay: {request: {path: /pay, json: {reference: "${ref}", amount: 1}}}
  refund: {request: {path: /refund, json: {reference: "${ref}"}}, idempotency: false}
lifecycle: {initial: [new], transitions: {new: [paid]}}
rate_limit: {operation: pay, limit: 5, window: 1s}
receiver: {path: /hook, signature: {scheme: stripe, secret: "${env.HOOK_SECRET}"}, event: {json: {a: 1}}}
tls: {insecure: false}
logs: {file: app.log, signals: {replay: replayed}}
client: {command: [./pay], retry: {max_attempts: 3}}
"""
PSP = "{listen: '127.0.0.1:PORT', key: {header: Key}, timeout: 3s, routes: {charge: {path: /charges}}}"
ENV = {"TENANT": "acme", "HOOK_SECRET": "whsec-3f9a61c2", "STATUS": "400"}


def certify_own(bench, trick="{}", *flags, suite=OWN, ran=None, word="hello"):
    url = bench.serve(Response(200, json.dumps({"word": word}).encode())).url
    trick = trick.replace("PORT", str(bench.reserve_port()))
    bench.write("suite.yaml", suite)
    bench.kontrak("run", bench.contract(url), bench.write("ran.yaml", ran or suite), bench.write("trick.yaml", trick),
                  "--only", "suite.*", *flags, "--report", "saved.json", env=ENV).exits(0)
    sign(bench)


@each({
    "as it is": "{}",
    "its own variables": "vars: {tenant: other, spare: 1}",
    "its own credentials": "receiver: {signature: {secret: whsec-77aa01fe}}\nidentities: {other_tenant: {bearer: tok-9c1e44}}",
    "its own login": "auth: {login: {steps: [{path: /login, form: {user: a, password: pw-5c0e71d2}}]}}",
    "its own signing keys": """
        auth: {signature: {scheme: rfc9421, secret: sig-1b7c90e4, key_id: ours}}
        identities: {other_tenant: {aws_sigv4: {access_key: AK1, secret_key: sk-73d1f0aa, region: r, service: s}}}""",
    "its own log": "logs: {file: other.log, signals: {replay: replayed}}\ntls: null",
    "a default spelled out": "receiver: {tolerance: 300s}\nidempotency: {in_flight: 409}",
    "another operation": "operations: {more: {request: {path: /more, json: {}}, read: {path: '/more/${id}'}}}",
    "a check of its own": "checks: [{id: mine, steps: [{send: {path: /}, capture: {ref: $.word}, expect: {status: 200}}]}]",
})
def test_a_partner_may_add(bench, trick):
    certify_own(bench, trick)
    verify(bench, "--policy", "suite.yaml").exits(0)


@each({
    "errors": ("errors: {invalid: 4xx}", "errors.invalid is 4xx, and the policy leaves it at the default, [400,422]"),
    "errors.when": ("errors: {when: 418}", "errors.when is 418"),
    "limited": ("rate_limit: {limited: 500}", "rate_limit.limited is 500"),
    "success": ("operations: {pay: {success: [2xx, 4xx]}}", "operations.pay.success is"),
    "replay": ("idempotency: {replay: 500}", "idempotency.replay is 500, a rule that only the policy may set"),
    "in_flight": ("idempotency: {in_flight: [409, 500]}", "idempotency.in_flight is"),
    "a preset": ("preset: paypal", 'idempotency.volatile is ["$.*"]'),
    "vary": ("operations: {pay: {vary: {$.amount: -1}}}", "operations.pay.vary is"),
    "volatile": ("idempotency: {volatile: [$.amount]}", "idempotency.volatile is"),
    "id": ("operations: {pay: {id: $.object}}", "operations.pay.id is $.object"),
    "tolerance": ("receiver: {tolerance: 30d}", "receiver.tolerance is 30d"),
    "a weaker scheme": ("receiver: {signature: {scheme: xendit}}", "receiver.signature.scheme is xendit, and the policy has stripe"),
    "a changed scheme": ("receiver: {signature: {signed: '${body}'}}", "receiver.signature.signed is"),
    "a scheme's key removed": ("receiver: {signature: {list: null}}", "receiver.signature.list is null"),
    "a matcher for a state": ("receiver: {states: {done: {stored: {exists: true}}}}", "receiver.states.done.stored is"),
    "duplicates": ("limits: {duplicates: 2}", "limits.duplicates is 2, and the policy leaves it at the default, at least 20"),
    "settle": ("limits: {settle: 0}", "limits.settle is 0"),
    "quiet": ("limits: {quiet: 1ms}", "limits.quiet is 1ms"),
    "max_wait": ("limits: {max_wait: 1s}", "limits.max_wait is 1s"),
    "retry that the policy sets": ("client: {retry: {max_attempts: 99}}", "client.retry.max_attempts is 99, and the policy has 3"),
    "retry that it leaves": ("client: {retry: {min_delay: 0}}", "client.retry.min_delay is 0"),
    "a transition": ("lifecycle: {transitions: {paid: [new]}}", "lifecycle.transitions.paid is"),
    "final states": ("lifecycle: {final: []}", "lifecycle.final is []"),
    "lifecycle off": ("operations: {pay: {lifecycle: false}}", "operations.pay.lifecycle is turned off"),
    "keys off": ("operations: {pay: {idempotency: false}}", "operations.pay.idempotency is turned off"),
    "keys off in its own operation": ("operations: {more: {request: {path: /more}, idempotency: false}}",
                                      "operations.more.idempotency is turned off"),
    "a signal": ("logs: {file: app.log, signals: {replay: .}}", "logs is"),
    "a section dropped": ("receiver: null", "receiver is in the policy, and not in the certified contract"),
    "an operation dropped": ("operations: {refund: null}", "operations.refund is in the policy, and not"),
    "another request": ("operations: {pay: {request: {path: /easy}}}", "operations.pay.request is"),
    "another request, hidden": ("operations: {pay: {request: {path: /easy-4f1a9b, json: {reference: '${ref}', amount: 1}}}}\n"
                                "secrets: [/easy-4f1a9b]", "operations.pay.request is"),
    "an identity's variable": ("identities: {me: {bearer: tok-9c1e44, vars: {greeting: hi}}}", "identities.me.vars.greeting changes"),
    "a capture": ("operations: {pay: {setup: [{path: /x, capture: {ref: $.id}}]}}", "setup[0].capture.ref changes ${ref}"),
    "a capture for the id": ("operations: {pay: {capture: {id: $.other}}}", "operations.pay.capture.id is $.other"),
    "a dependency's key": (f"dependencies: {{psp: {PSP}}}", "dependencies.psp.key is"),
})
def test_a_softened_rule_is_refused(bench, case):
    trick, cause = case
    certify_own(bench, trick)
    assert cause in refusal(bench)


def test_a_policy_may_remove_a_key_of_a_scheme(bench):
    certify_own(bench, suite=OWN.replace("scheme: stripe,", "scheme: stripe, list: null,"))
    verify(bench, "--policy", "suite.yaml").exits(0)


def test_what_operations_inherit_is_named_once(bench):
    certify_own(bench, "idempotency: {mismatch: 400}")
    assert refusal(bench).count("refused") == 1


def test_a_key_of_a_later_release_is_a_rule(bench):
    certify_own(bench)
    edit_result(bench, lambda result: result["contract"]["operations"]["pay"].update(leniency={"high": True}))
    assert "operations.pay.leniency is" in refusal(bench)


def test_a_variable_cannot_change_what_is_expected(bench):
    certify_own(bench, "{}", "--var", "greeting=oops", word="oops")
    assert "vars.greeting changes ${greeting}" in refusal(bench)


@each({"a variable": ("${status}", "the policy has 422"), "the environment": ("${env.STATUS}", "the default")})
def test_a_variable_cannot_change_a_setting(bench, case):
    template, cause = case
    suite = OWN.replace("greeting: hello", "greeting: hello, status: 422") + f"idempotency:\n  mismatch: {template}\n"
    certify_own(bench, "secrets: ['400']", "--var", "status=400", suite=suite)
    causes = refusal(bench, env=ENV)
    assert "idempotency.mismatch is" in causes and cause in causes


@each({"id": "id", "key": "key"})
def test_a_variable_cannot_stand_in_for_the_intents(bench, name):
    suite = OWN.replace("    steps:\n", "    steps:\n      - call: pay\n").replace("/open/", f"/${{{name}}}/")
    certify_own(bench, f"vars: {{{name}: sound}}", suite=suite)
    assert f"vars.{name} changes" in refusal(bench)


@each({
    "sent as a password": ("input: wrong-pw-71c3", "{password: '${case.input}'}", "200", 0),
    "named as one": ("password: wrong-pw-71c3", "{a: '${case.password}'}", "200", 0),
    "expected": ("auth_result: 200", "{}", "'${case.auth_result}'", 1),
})
def test_a_hidden_value_of_a_case_may_be_sent_but_not_expected(bench, case):
    values, body, status, refused = case
    step = f"{{send: {{path: /, json: {body}}}, expect: {{status: {status}}}}}"
    certify_own(bench, suite=f"require: [suite.a]\nchecks: [{{id: suite.a, cases: [{{{values}}}], steps: [{step}]}}]")
    verify(bench, "--policy", "suite.yaml").exits(refused)


PAY = """
limits: {settle: 100ms, quiet: 10ms}
operations: {pay: {request: {path: /pay, json: {reference: "${ref}"}, headers: {X-Version: "2"}}, read: {path: "/pay/${id}"}}}
"""


def certify_pay(bench, suite, partner, *checks):
    """Against an API whose writes are open to all."""
    def script(request):
        is_let_in = request.method == "POST" or request.headers["X-Key"] == "tok-9c1e44"
        return reply({"id": "pay_1"}) if is_let_in else reply({}, 401)

    port = str(bench.reserve_port())
    files = bench.write("suite.yaml", suite.replace("PORT", port)), bench.contract(bench.serve(script).url, partner.replace("PORT", port))
    bench.kontrak("run", *files, *only(*checks), "--report", "saved.json").exits(0)
    sign(bench)


def test_credentials_cannot_make_a_request_public(bench):
    suite = PAY + "require: [auth.required]\ntrust_responses: true"
    certify_pay(bench, suite, "auth: {header: {X-Key: tok-9c1e44, x-version: any-3b7f}}", "auth.required")
    assert "auth.header has x-version, which the policy's operations.pay.request sets itself" in refusal(bench)


READ = "operations: {%s: {read: {path: '/%s/${id}'}}}"


@each({"by the partner": ("{}", READ % ("sound", "sound"), 1), "by the policy": (READ % ("sound", "sound"), "{}", 0)})
def test_an_operation_that_a_check_passes_over(bench, case):
    of_policy, of_partner, status = case

    def script(request):
        is_hidden = request.target.startswith("/sound/") and request.headers["Authorization"] != "Bearer tok-9c1e44"
        return reply({}, 404) if is_hidden else reply({"id": "thing_1"})

    bench.write("suite.yaml", """
        require: [auth.isolation]
        trust_responses: true
        limits: {settle: 100ms, quiet: 10ms}
        operations: {sound: {request: {path: /sound, json: {a: 1}}}, leaky: {request: {path: /leaky, json: {a: 1}}}}""")
    contract = bench.contract(bench.serve(script).url, "auth: {bearer: tok-9c1e44}\nidentities: {other_tenant: {bearer: tok-52ab07}}")
    files = ["suite.yaml", bench.write("more.yaml", of_policy), contract, bench.write("trick.yaml", of_partner)]
    bench.kontrak("run", *files, bench.write("all.yaml", READ % ("leaky", "leaky")), "--only", "auth.isolation").exits(1)
    bench.kontrak("run", *files, "--only", "auth.isolation", "--report", "saved.json").exits(0)
    sign(bench)
    causes = verify(bench, "--policy", "suite.yaml", "--policy", "more.yaml").exits(status).stderr
    assert ("passed over leaky, which has no read" in causes) == bool(status)


@each({"rollback": ("rollback.status", "has no rollback"), "a dependency": ("dependency.failure", "has no probe of a dependency")})
def test_the_policys_operations_are_the_subjects(bench, case):
    check, cause = case
    certify_own(bench)
    edit_result(bench, lambda result: passes(result, check))
    assert f"passed over pay, which {cause}" in refusal(bench, "--policy", "suite.yaml", "--policy", bench.write("more.yaml", f"require: [{check}]"))


@each({"its own": ("", 0), "the policy's": ("dependencies: {psp: {listen: '127.0.0.1:PORT', routes: {charge: {path: /charges}}}}", 1)})
def test_a_partner_may_describe_a_dependency_that_is(bench, case):
    declared, status = case
    partner = f"dependencies: {{psp: {PSP}}}\noperations: {{pay: {{failed: [declined]}}}}"
    certify_pay(bench, f"{PAY}require: [errors.no-internals]\n{declared}", partner, "errors.no-internals")
    assert verify(bench, "--policy", "suite.yaml").exits(status).stderr.count("refused") == status


@each({
    "a public request": ("idempotency.replay-auth", "operations: {pay: {request: {path: /pay, as: nobody}}}"),
    "no keys": ("dependency.overlap", f"dependencies: {{psp: {PSP}}}\n"
                "operations: {pay: {request: {path: /pay}, idempotency: false, effects: {dependency: psp.charge}}}"),
})
def test_a_policy_may_make_a_check_not_apply(bench, case):
    check, keys = case
    suite = f"{keys}\nrequire: [suite.a]\nchecks: [{{id: suite.a, steps: [{{send: {{path: /}}, expect: {{status: 200}}}}]}}]"
    certify_pay(bench, suite, "auth: {header: {X-Key: tok-9c1e44}}", "suite.a", check)
    edit_result(bench, lambda result: result["contract"].update(require=[check]))
    verify(bench, "--policy", "suite.yaml", "--policy", bench.write("more.yaml", f"require: [{check}]")).exits(0)


def test_a_check_of_the_policy_cannot_be_rewritten(bench):
    certify_own(bench, ran=OWN.replace(', json: {$.word: "${greeting}"}', ""), word="oops")
    assert "checks lacks the policy's suite.open, or has it changed" in refusal(bench)


def test_a_required_check_cannot_be_left_out(bench):
    certify_own(bench, ran=OWN.replace("suite.open", "suite.other"))
    assert "suite.open is required, but is not in the result" in refusal(bench)


@each({
    "a public key": ("sender", {"signature": {"scheme": "discord", "public_key": "a1" * 32, "key_id": "theirs"}}, None),
    "another scheme": ("sender", {"signature": {"scheme": "xendit"}}, "sender.signature.scheme"),
    "an operation to set up": ("receiver", {"operation": "pay"}, None),
    "addresses": ("dependencies", {"bank": {"listen": "127.0.0.1:9001", "upstream": "http://127.0.0.1:9002"}}, None),
})
def test_keys_and_addresses_are_the_partners_where_checks_rest_on_the_section(bench, case):
    section, keys, cause = case
    certify_own(bench)
    bench.write("more.yaml", """
        sender: {signature: {scheme: discord, key_id: ours}}
        dependencies: {bank: {listen: "127.0.0.1:8001", upstream: "http://127.0.0.1:8002"}}""")

    def change(result):
        contract = result["contract"]
        contract["sender"] = {"signature": {"scheme": "discord"}}
        contract["dependencies"] = {"bank": {"listen": "127.0.0.1:8001", "upstream": "http://127.0.0.1:8002"}}
        contract[section].update(keys)

    edit_result(bench, change)
    outcome = verify(bench, "--policy", "suite.yaml", "--policy", "more.yaml").exits(1 if cause else 0)
    assert (cause or "") in outcome.stderr


def test_a_rule_that_bears_on_no_required_check_is_the_partners(bench):
    certify_own(bench, "receiver: {tolerance: 30d}")
    edit_result(bench, lambda result: passes(result, "client.key", "receiver.stale"))
    for required, status in (("client.key", 0), ("receiver.stale", 1)):
        edit_result(bench, lambda result: result["contract"].update(require=[required]))
        verify(bench, "--policy", "suite.yaml", "--policy", bench.write("more.yaml", f"require: [{required}]")).exits(status)


def passes(result, *ids, **fields):
    for check in result["checks"]:
        if check["id"] in ids:
            del check["reason"]
            check.update({"verdict": "pass", **fields})


@each({"by the policy": ("idempotency: {ttl: 24h}\n", "{}", 0), "by the partner": ("", "idempotency: {ttl: 24h}", 1)})
def test_a_check_that_does_not_apply(bench, case):
    addition, trick, status = case
    required = ["suite.open", "idempotency.retention"]
    certify_own(bench, trick, "--only", "idempotency.retention", suite=OWN + addition)
    edit_result(bench, lambda result: result["contract"].update(require=required))
    outcome = verify(bench, "--policy", "suite.yaml", "--policy", bench.write("more.yaml", f"require: {required}"))
    assert ("did not apply" in outcome.exits(status).stderr) == bool(status)


def test_a_pass_on_responses_alone_is_shown_and_refused(bench):
    certify_own(bench)
    edit_result(bench, lambda result: result["checks"][-1].update(basis="responses"))
    assert "suite.open is required, but was judged on responses alone" in refusal(bench)
    assert "1 check judged on responses alone" in " ".join(verify(bench).stdout.split())


def test_merged_runs_are_held_to_the_policy_as_one(bench):
    files = certify_demo(bench, *REQUIRED)
    for shard in "12":
        bench.kontrak("run", *files, *REQUIRED, "--shard", f"{shard}/2", "--report", f"{shard}.json")
    bench.kontrak("report", "1.json", "2.json", "--report", "whole.json").exits(0)
    sign(bench, "whole.json")
    verify(bench, "--policy", "suite.yaml").exits(0)
    bench.kontrak("report", "1.json", "--report", "half.json").exits(3)
    bench.kontrak("certify", "half.json", "--key", "partner.pem").exits(1)


def test_an_interrupted_run_is_not_certified(bench):
    certify_own(bench)
    bench.write("cut.json", json.dumps({**json.loads(bench.read("saved.json")), "interrupted": 2}))
    assert "interrupted" in bench.kontrak("certify", "cut.json", "--key", "partner.pem").exits(1).stderr


@each({"text": "none", "a list": [], "wrong kinds": {"operations": {"pay": 1, "more": []}, "checks": [1, [], {}], "limits": {"settle": []}}})
def test_a_contract_of_any_shape_is_refused(bench, contract):
    certify_own(bench)
    edit_result(bench, lambda result: result.update(contract=contract))
    assert "contract" in refusal(bench)


def test_a_partners_text_stays_text(bench):
    certify_own(bench)
    edit_result(bench, lambda result: result["contract"].update({"x\x1b[2J\nVERIFIED": "é" * 200}))
    errors = verify(bench, "--policy", "suite.yaml").exits(1).stderr
    assert "\x1b" not in errors and "\nVERIFIED" not in errors and "\ufffd" not in errors


@each({"recent": (-1, None), "old": (-3, "longer ago than --max-age"), "not yet": (1, "in the future")})
def test_max_age(bench, case):
    days, cause = case
    certify_own(bench)
    started = (datetime.now(timezone.utc) + timedelta(days=days)).strftime("%Y-%m-%dT%H:%M:%SZ")
    edit_result(bench, lambda result: result.update(started=started))
    if cause:
        assert cause in refusal(bench, "--max-age", "2d")
    else:
        verify(bench, "--max-age", "2d").exits(0)


@each({
    "no require": ("limits: {settle: 1s}", "suite.yaml:1:1", '"require"'),
    "an empty file": ("", "suite.yaml", '"require"'),
    "a glob for nothing": ("require: [idempotency.replya]", "suite.yaml:1:11", "idempotency.replay"),
    "an unknown key": ("require: ['*']\nlimits: {setle: 1s}", "suite.yaml:2:10", "settle"),
    "a wrong value": ("require: ['*']\nlimits: {settle: soon}", "suite.yaml:2:18", "duration"),
    "a wrong kind": ("require: ['*']\noperations: [pay]", "suite.yaml:2:13", "mapping"),
    "an unknown state": ("require: ['*']\nlifecycle: {initial: [a], final: [b]}", "suite.yaml:2:35", "state"),
    "a bent outcome": ("require: ['*']\nidempotency: {mismatch: 2xx}", "suite.yaml:2:25", "a success"),
    "a variable of itself": ("require: ['${a}']\nvars: {a: '${a}'}", "suite.yaml:", "itself"),
    "a schema in a file": ("require: ['schema.*']\noperations: {pay: {response_schema: pay.json}}", "suite.yaml:2:37", "inline"),
})
def test_a_bad_policy_is_a_file_error(bench, case):
    suite, *words = case
    make_key(bench, "partner")
    bench.write("certificate.json", "{}")
    bench.write("pay.json", '{"type": "object"}')
    verify(bench, "--policy", bench.write("suite.yaml", suite)).refuses(*words)


def test_a_bad_flag_is_a_usage_error(bench):
    certify_own(bench)
    verify(bench, "--max-age", "soon").refuses("--max-age")
    verify(bench, "--policy", "absent.yaml").refuses("absent.yaml")


def test_the_guide_works_as_written(bench):
    page = (ROOT / "docs/partners.md").read_text().replace("/orders", "/payments")  # as the demo has it
    suite, partner = re.findall(r"```yaml\n(.*?)```", page, re.S)
    demo = bench.serve_demo()
    bench.write("suite.yaml", suite)
    bench.write("partner.yaml", partner)
    env = {"STAGING_URL": demo.url, "API_TOKEN": "demo-token-other-52be81"}
    partners, platforms = re.findall(r"```sh\n(.*?)```", page, re.S)
    for script, variables in ((partners, env), (platforms, {})):
        bench.start("sh", "-ec", f'kontrak() {{ "$0" "$@"; }}\n{script}', KONTRAK, env=variables).finish().exits(0)
