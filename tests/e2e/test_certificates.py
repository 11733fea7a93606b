"""certify and verify."""

import base64
import json
import re

from support import ROOT, Response, each
from support.keys import make_key

SHOP = """
name: Shop
waivers: [{check: shop.pay, reason: Mended in the next release}]
attestations: {release-1: {by: Security, evidence: The vault}}
checks:
  - {id: shop.open, steps: [{send: {path: /open}, expect: {status: 200}}]}
  - {id: shop.pay, steps: [{send: {path: /pay}, expect: {status: 201}}]}
"""


def certify(bench, *flags, answer=Response()):
    make_key(bench, "signer")
    bench.kontrak("run", bench.contract(bench.serve(answer).url, SHOP), "--report", "saved.json", *flags)
    return bench.kontrak("certify", "saved.json", "--key", "signer.pem")


def verify(bench, envelope, key="signer.pub.pem"):
    return bench.kontrak("verify", bench.write("certificate.json", envelope), "--key", key)


@each({"plain": "utf-8", "as PowerShell saves it": "utf-16"})
def test_verify_says_what_is_certified_and_what_is_not(bench, encoding):
    shown = verify(bench, certify(bench).exits(0).stdout.encode(encoding)).exits(0).stdout
    result = json.loads(bench.read("saved.json"))
    for fact in [*(result[key] for key in ("name", "target", "started", "version", "contract_digest")),
                 "shop.pay: Mended in the next release", "release-1     attested by Security: The vault", "rate.* (add rate_limit)"]:
        assert fact in shown, f"{fact} is not shown"


def test_verify_begins_with_what_weakens_a_certificate(bench):
    make_key(bench, "signer")
    contract = bench.contract(bench.serve().url, SHOP, "levels: {shop.open: should}")
    bench.kontrak("run", contract, "--skip", "trace.*", "--report", "saved.json").exits(0)
    deselected = sum(check["id"].startswith("trace.") for check in json.loads(bench.read("saved.json"))["checks"])
    shown = verify(bench, bench.kontrak("certify", "saved.json", "--key", "signer.pem").stdout).exits(0).stdout
    assert shown.startswith(f"WEAKENED      {deselected} checks deselected, 1 check waived, 1 check lowered\n")
    assert "lowered       shop.open\n" in shown and "skipped       trace.* (deselected)\n" in shown


RELEASED = ROOT / "tests/fixtures/certificate-0.1.0"


def test_a_certificate_of_the_first_release_verifies_but_meets_no_policy(bench):
    words = ("verify", f"{RELEASED}.json", "--key", f"{RELEASED}.pub.pem")
    shown = " ".join(bench.kontrak(*words).exits(0).stdout.split())
    assert "1 check waived, 1 check lowered, 1 check judged on responses alone" in shown and "kontrak 0.1.0" in shown
    policy = bench.write("suite.yaml", "require: [idempotency.replay]")
    assert "no contract" in bench.kontrak(*words, "--policy", policy).exits(1).stderr


def test_the_result_in_that_certificate_opens_whole_and_can_be_signed_again(bench):
    payload = base64.b64decode(json.loads(RELEASED.with_name(RELEASED.name + ".json").read_text())["payload"])
    bench.kontrak("report", bench.write("old.json", payload), "--report", "new.json", "--report", "new.html").exits(0)
    assert json.loads(bench.read("new.json")) == json.loads(payload)
    make_key(bench, "signer")
    verify(bench, bench.kontrak("certify", "old.json", "--key", "signer.pem").exits(0).stdout).exits(0)


def test_verify_names_a_receiver_and_says_that_it_had_no_probe(bench):
    url = bench.serve(lambda request: Response(200 if request.headers["X-Callback-Token"] == "t0ken-81f3a9" else 401)).url
    contract = bench.write("hook.yaml", f"""
        kontrak: 1
        receiver: {{url: "{url}/hook", signature: {{scheme: xendit, secret: t0ken-81f3a9}}, event: {{json: {{a: 1}}}}}}
        trust_responses: true
        """)
    make_key(bench, "signer")
    bench.kontrak("run", contract, "--only", "receiver.forged", "--report", "saved.json").exits(0)
    shown = verify(bench, bench.kontrak("certify", "saved.json", "--key", "signer.pem").stdout).exits(0).stdout
    assert f"target        {url}/hook\n" in shown and "1 check judged on responses alone" in shown


def test_a_result_names_a_client_by_its_command(bench):
    contract = bench.write("client.yaml", "kontrak: 1\nclient: {command: [./pay, '${server_url}']}")
    assert bench.run(contract, "--skip", "*").exits(3).result["target"] == "./pay ${server_url}"


@each({"genuine": (b"", 0), "changed": (b" ", 1)})
def test_the_manual_checks_a_certificate_with_openssl_alone(bench, case):
    addition, status = case
    envelope = json.loads(certify(bench).exits(0).stdout)
    envelope["payload"] = base64.b64encode(base64.b64decode(envelope["payload"]) + addition).decode()
    bench.write("certificate.json", json.dumps(envelope, indent=2))
    (script,) = [block for block in re.findall(r"```sh\n(.*?)```", (ROOT / "docs/certificates.md").read_text(), re.S)
                 if "pkeyutl" in block]
    bench.start("sh", "-ec", script).finish().exits(status)
    assert bench.read("payload.json") == bench.read("saved.json") + addition.decode()


@each({
    "a failure": ((), Response(500), "fail"),
    "nothing judged": (("--skip", "*"), Response(), "inconclusive"),
    "one shard": (("--shard", "1/2"), Response(), "one shard"),
})
def test_only_a_whole_pass_is_certified(bench, case):
    flags, answer, cause = case
    outcome = certify(bench, *flags, answer=answer).exits(1)
    assert cause in outcome.stderr and outcome.stdout == ""


def test_a_verdict_that_was_edited_is_not_certified(bench):
    certify(bench, answer=Response(500))
    bench.write("saved.json", json.dumps({**json.loads(bench.read("saved.json")), "verdict": "pass"}))
    bench.kontrak("certify", "saved.json", "--key", "signer.pem").exits(1)


def renamed(envelope):
    return base64.b64encode(base64.b64decode(envelope["payload"]).replace(b"Shop", b"Bank")).decode()


@each({
    "another payload": (lambda envelope: {**envelope, "payload": renamed(envelope)}, "does not match"),
    "another type": (lambda envelope: {**envelope, "payloadType": "text/plain"}, "payloadType"),
    "no signature": (lambda envelope: {**envelope, "signatures": []}, "0 signatures"),
    "an empty signature": (lambda envelope: {**envelope, "signatures": [{"sig": ""}]}, "does not match"),
    "no base64": (lambda envelope: {**envelope, "payload": "%%%"}, "base64"),
    "no envelope": (lambda envelope: [], "not a DSSE envelope"),
})
def test_a_changed_envelope_does_not_verify(bench, case):
    change, cause = case
    outcome = verify(bench, json.dumps(change(json.loads(certify(bench).stdout)))).exits(1)
    assert cause in outcome.stderr and outcome.stdout == ""


def test_a_cut_envelope_or_another_key_does_not_verify(bench):
    envelope = certify(bench).stdout
    make_key(bench, "stranger")
    assert "not JSON" in verify(bench, envelope[:200]).exits(1).stderr
    assert "another key" in verify(bench, envelope, "stranger.pub.pem").exits(1).stderr


def test_a_wrong_kind_of_key_is_refused(bench):
    envelope = certify(bench).stdout
    make_key(bench, "long", ("ed448",))
    bench.kontrak("certify", "saved.json").refuses("--key")
    bench.kontrak("certify", "saved.json", "--key", "long.pem").refuses("long.pem", "Ed25519")
    bench.kontrak("certify", "saved.json", "--key", "signer.pub.pem").refuses("private key")
    verify(bench, envelope, "signer.pem").refuses("-pubout")


@each({"the signer's": ("signer", 0), "another's": ("other", 1)})
def test_the_key_may_come_in_an_x509_certificate(bench, case):
    owner, status = case
    envelope = certify(bench).exits(0).stdout
    make_key(bench, "other")
    bench.start("openssl", "req", "-x509", "-key", f"{owner}.pem", "-subj", "/CN=test", "-out", "key.crt").finish().exits(0)
    verify(bench, envelope, "key.crt").exits(status)
    verify(bench, envelope, bench.write("cut.crt", bench.read("key.crt")[:100])).refuses("not an Ed25519")
