"""OAuth 2 client credentials: how a token is asked for, renewed and kept out of reports."""

import base64
import json
import time
from email.utils import formatdate
from urllib.parse import parse_qsl, unquote_plus

from support import PING, each, in_turn, reply
from support.keys import P256, RSA, make_key, openssl
from support.timing import NotYet

SECRET = "hunter/two+sauce=9f3k"
BY_SECRET = f'client_secret: "{SECRET}"'


def token(text, lifetime=300):
    return reply({"access_token": text, "token_type": "Bearer", "expires_in": lifetime})


def audit(bench, api, issuer, proof=BY_SECRET, steps=PING, flags=()):
    auth = f'auth: {{oauth2: {{token_url: "{issuer.url}/token", client_id: shop, scope: pay read, {proof}}}}}'
    return bench.scenario(api.url, steps, *flags, top=auth)


def form_of(request):
    assert (request.method, request.target) == ("POST", "/token")
    assert request.headers.get_content_type() == "application/x-www-form-urlencoded"
    return dict(parse_qsl(request.body.decode()))


def bearers(api):
    return [request.headers["Authorization"] for request in api.requests]


def decode(part):
    return base64.urlsafe_b64decode(part + "=" * (-len(part) % 4))


def as_der(signature):
    """JWS writes an ECDSA signature as two numbers of 32 bytes, and openssl wants a DER sequence."""
    assert len(signature) == 64
    numbers = [int.from_bytes(half, "big") for half in (signature[:32], signature[32:])]
    contents = [number.to_bytes(number.bit_length() // 8 + 1, "big") for number in numbers]
    sequence = b"".join(bytes([2, len(content)]) + content for content in contents)
    return bytes([0x30, len(sequence)]) + sequence


def test_secret_gets_one_token_for_all_requests(bench):
    api, issuer = bench.serve(), bench.serve(token("first-token"))
    audit(bench, api, issuer, steps=f"{PING}\n{PING}").exits(0)
    assert bearers(api) == ["Bearer first-token"] * 2

    (request,) = issuer.requests
    assert form_of(request) == {"grant_type": "client_credentials", "scope": "pay read"}
    scheme, pair = request.headers["Authorization"].split()
    assert scheme == "Basic"
    assert [unquote_plus(part) for part in base64.b64decode(pair).decode().split(":")] == ["shop", SECRET]


@each({"RS256": ("RS256", RSA), "ES256": ("ES256", P256)})
def test_private_key_signs_an_assertion(bench, case):
    algorithm, kind = case
    make_key(bench, "client", kind)
    api, issuer = bench.serve(), bench.serve(token("first-token"))
    before = time.time()
    audit(bench, api, issuer, "private_key: client.pem").exits(0)
    assert bearers(api) == ["Bearer first-token"]

    (request,) = issuer.requests
    form = form_of(request)
    assert "Authorization" not in request.headers
    assert form["grant_type"] == "client_credentials"
    assert form["client_assertion_type"] == "urn:ietf:params:oauth:client-assertion-type:jwt-bearer"

    head, payload, signature = form["client_assertion"].split(".")
    claims = json.loads(decode(payload))
    assert json.loads(decode(head))["alg"] == algorithm
    assert (claims["iss"], claims["sub"], claims["aud"]) == ("shop", "shop", f"{issuer.url}/token")
    assert claims["jti"] and claims["exp"] > before

    bench.write("signed", f"{head}.{payload}")
    bench.write("signature", as_der(decode(signature)) if kind == P256 else decode(signature))
    openssl(bench, "dgst", "-sha256", "-prverify", "client.pem", "-signature", "signature", "signed")
    assert signature not in bench.read("result.json")


def claims_of(request):
    return json.loads(decode(form_of(request)["client_assertion"].split(".")[1]))


def test_assertion_has_its_audience_and_follows_the_issuers_clock(bench):
    def ahead(request):
        now = time.time() + 3600
        answer = token("first-token") if claims_of(request)["exp"] > now else reply({"error": "invalid_client"}, 401)
        answer.headers.append(("Date", formatdate(now, usegmt=True)))
        return answer

    make_key(bench, "client", P256)
    api, issuer = bench.serve(), bench.serve(ahead)
    audit(bench, api, issuer, "private_key: client.pem, assertion_audience: the-issuer").exits(0)
    assert [claims_of(request)["aud"] for request in issuer.requests] == ["the-issuer"] * 2


def test_token_is_renewed_before_it_expires(bench):
    def slow(request):
        time.sleep(2.1)  # leaves the first token less than a second
        return reply({})

    api = bench.serve(slow)
    issuer = bench.serve(in_turn(token("first-token", 3), token("second-token")))
    audit(bench, api, issuer, steps=f"{PING}\n{PING}").exits(0)
    assert bearers(api) == ["Bearer first-token", "Bearer second-token"]


def test_throttled_token_endpoint_is_waited_out(bench):
    api = bench.serve()
    issuer = bench.serve(NotYet(0.99, reply({}, 429, {"Retry-After": "1"}), in_turn(token("first-token"))))
    audit(bench, api, issuer).exits(0)
    assert len(issuer.requests) == 2
    assert bearers(api) == ["Bearer first-token"]


@each({
    "refused client": reply({"error": "invalid_client"}, 401),
    "no token": reply({"token_type": "Bearer"}),
    "line break in the token": token("first-token\r\nX-Extra: 1"),
})
def test_without_a_token_a_check_is_inconclusive(bench, answer):
    api, issuer = bench.serve(), bench.serve(answer)
    audit(bench, api, issuer).exits(3).finds({"own.check": "inconclusive"})
    assert issuer.requests and not api.requests


def test_tokens_and_secrets_reach_no_report(bench):
    issuer = bench.serve(token("issued-5c1e77"))

    def echo(request):
        return reply({"echo": f"visible {SECRET} issued-5c1e77 {issuer.requests[0].headers['Authorization']}"})

    steps = "- {send: {path: /}, expect: {json: {$.echo: nothing}}}"
    run = audit(bench, bench.serve(echo), issuer, steps=steps, flags=("--report", "junit.xml")).exits(1)
    assert "visible" in json.dumps(run.result["exchanges"])

    basic = issuer.requests[0].headers["Authorization"].split()[1]
    for output in (run.stdout, run.stderr, bench.read("result.json"), bench.read("junit.xml")):
        for form in ("hunter", "sauce", "issued-5c1e77", basic):
            assert form not in output, f"{form} leaked"
