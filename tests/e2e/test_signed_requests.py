"""auth.signature and aws_sigv4. tests/interop compares the latter with botocore."""

import hashlib
import hmac
import time
from email.utils import formatdate

from support import each, reply
from support.desk import TICKETS, Desk
from support.keys import P256, make_key

SECRET, TOKEN = "sign-4be07c19", "token-d20a6f31"
SCHEME = f"""signature:
    secret: {SECRET}
    signed: "${{method}} ${{path}} ${{timestamp}} ${{body}}"
    headers: {{X-Time: "${{timestamp}}", X-Mac: "${{signature}}"}}"""
SIGNED = f"auth:\n  {SCHEME}"
BOTH = f"{SIGNED}\n  bearer: {TOKEN}"
PING = "- {send: {path: /tickets/t0}, expect: {status: 200}}"


class Verifies(Desk):
    ahead = 0

    def __call__(self, request):
        answer = super().__call__(request)
        return type(answer)(answer.status, answer.body, [("Date", formatdate(time.time() + self.ahead, usegmt=True))])

    def is_signed(self, request):
        stamp = request.headers["X-Time"] or "0"
        text = f"{request.method} {request.target} {stamp} ".encode() + request.body
        is_fresh = abs(int(stamp) - time.time() - self.ahead) < 300
        return is_fresh and request.headers["X-Mac"] == hmac.digest(SECRET.encode(), text, "sha256").hex()

    def knows(self, request):
        return self.is_signed(request)


class VerifiesBoth(Verifies):
    def knows(self, request):
        return self.credential(request) == TOKEN and self.is_signed(request)


class WantsAnySignature(Verifies):
    def is_signed(self, request):
        return bool(request.headers["X-Mac"])


class IgnoresTheSignature(VerifiesBoth):
    def is_signed(self, request):
        return True


class VerifiesIfPresent(VerifiesBoth):
    def is_signed(self, request):
        return not request.headers["X-Mac"] or super().is_signed(request)


class VerifiesOnlyWrites(VerifiesBoth):
    def is_signed(self, request):
        return request.method == "GET" or super().is_signed(request)


@each({
    "alone": (SIGNED, Verifies, "pass"),
    "alone, and not compared": (SIGNED, WantsAnySignature, "fail"),
    "with a token": (BOTH, VerifiesBoth, "pass"),
    "the token is ignored": (BOTH, Verifies, "fail"),
    "the signature is ignored": (BOTH, IgnoresTheSignature, "fail"),
    "verified only if present": (BOTH, VerifiesIfPresent, "fail"),
    "verified only on writes": (BOTH, VerifiesOnlyWrites, "fail"),
})
def test_each_credential_is_required(bench, case):
    auth, desk, verdict = case
    contract = bench.contract(bench.serve(desk()).url, auth, TICKETS, "idempotency: {key: $.key}")
    run = bench.run(contract, "--only", "auth.required", "--only", "idempotency.distinct-keys")
    run.finds({"auth.required": verdict, "idempotency.distinct-keys": "pass"})
    assert SECRET not in bench.read("result.json")


def test_a_copy_is_signed_anew_and_nobody_signs_nothing(bench):
    server = bench.serve(Verifies())
    nobody = "- {send: {path: /, as: nobody}, expect: {status: 401}}"
    own = "- {send: {path: /, headers: {X-Mac: forged}}, expect: {status: 401}}"
    bench.scenario(server.url, "\n".join([PING, "- wait: 1s", PING, nobody, own]), top=SIGNED).exits(0)
    first, second, unsigned, forged = (request.headers for request in server.requests)
    assert first["X-Time"] != second["X-Time"] and not unsigned["X-Time"] and forged["X-Mac"] == "forged"


def test_request_is_signed_again_once_the_targets_clock_is_known(bench):
    desk = Verifies()
    desk.ahead = 3600
    server = bench.serve(desk)
    bench.scenario(server.url, f"{PING}\n{PING}", top=SIGNED).exits(0)
    assert len(server.requests) == 3


def aws(secret="wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY", service="s3"):
    return (f"auth: {{aws_sigv4: {{access_key: AKIAIOSFODNN7EXAMPLE, secret_key: {secret}, region: us-east-1, "
            f"service: {service}}}}}")


# Amazon's published examples for S3.
@each({
    "a flag": ("path: '/?lifecycle'", "fea454ca298b7da1c68078a5d1bdbfbbe0d65c699e0f91ac7a200a0136783543"),
    "an unsorted query": ("path: /, query: {prefix: J, max-keys: 2}",
                          "34b48302e7b5fa45bde8084f4b7868a86f0a534bc59db6670ed5711ef69dc6f7"),
})
def test_sigv4_gives_amazons_signature(bench, case):
    request, signature = case
    server = bench.serve()
    fixed = "headers: {Host: examplebucket.s3.amazonaws.com, X-Amz-Date: 20130524T000000Z}"
    bench.scenario(server.url, f"- {{send: {{{request}, {fixed}}}, expect: {{status: 200}}}}", top=aws()).exits(0)
    (headers,) = (request.headers for request in server.requests)
    assert headers["X-Amz-Content-Sha256"] == hashlib.sha256().hexdigest()
    assert headers["Authorization"] == (
        "AWS4-HMAC-SHA256 Credential=AKIAIOSFODNN7EXAMPLE/20130524/us-east-1/s3/aws4_request, "
        f"SignedHeaders=host;x-amz-content-sha256;x-amz-date, Signature={signature}")


def test_sigv4_that_is_not_compared_fails_and_its_secret_is_hidden(bench):
    class LooksUpTheKey(Desk):
        refusal = reply({"hint": f"visible {SECRET}"}, 403)

        def knows(self, request):
            return "Credential=AKIAIOSFODNN7EXAMPLE/" in (request.headers["Authorization"] or "")

    run = bench.run(bench.contract(bench.serve(LooksUpTheKey()).url, aws(SECRET), TICKETS), "--only", "auth.*")
    run.finds({"auth.required": "fail", "auth.no-echo": "fail"})
    assert "visible" in bench.read("result.json") and SECRET not in bench.read("result.json")
    assert SECRET not in bench.kontrak("validate", "--print", "api.yaml").exits(0).stdout


def test_private_key_is_not_printed(bench):
    make_key(bench, "key", P256)
    pem = bench.read("key.pem")
    auth = f"identities: {{signer: {{signature: {{scheme: sendgrid, secret: {pem!r}}}}}}}".replace("'", '"')
    server = bench.serve(reply({"seen": pem.splitlines()[1]}))
    bench.scenario(server.url, "- {send: {path: /, as: signer}, expect: {status: 201}}", top=auth).exits(1)
    for output in (bench.read("result.json"), bench.kontrak("validate", "--print", "api.yaml").exits(0).stdout):
        assert "[redacted]" in output and pem.splitlines()[1] not in output


@each({
    "a key of the wrong kind": ("signature: {scheme: snap-bi-rsa, secret: key.pem}", "RSA"),
    "a missing file": ("signature: {scheme: snap-bi-rsa, secret: none.pem}", "file"),
    "only a public key": (f"signature: {{scheme: discord, public_key: {'a1' * 32}}}", "needs a secret"),
    "a signature in the body": ("signature: {scheme: midtrans, secret: abcdef}", "must go in headers"),
    "no region": ("aws_sigv4: {access_key: a, secret_key: abcdef, service: s3}", 'needs "region"'),
    "a slash in the scope": ("aws_sigv4: {access_key: a, secret_key: abcdef, service: a/b, region: r}", "slash"),
})
def test_what_cannot_sign_is_a_file_error(bench, case):
    auth, words = case
    make_key(bench, "key")
    bench.kontrak("validate", bench.contract("http://127.0.0.1:8080", f"auth: {{{auth}}}")).refuses("api.yaml:3:", words)
