"""kontrak init: logins and signed requests."""

import base64
import hashlib
import hmac
import re

from support import Response, each, reply
from support.drafts import TEXT, document, draft, draft_of_curl, environment, post

THING = {"required": ["name"], "properties": {"name": TEXT}}
KEY_ID, SECRET = "AKIDZ8QV2MPXL4EXAMPL", "Zq8vK2mP9xL4/wJ7+rT5"
SNAP_HEADERS = ("Authorization", "X-TIMESTAMP", "X-SIGNATURE", "X-PARTNER-ID", "X-EXTERNAL-ID")


def secured(scheme, **paths):
    paths = {"/things": {"post": post(THING, security=[{"main": []}])}, **paths}
    return document(paths, securitySchemes={"main": scheme})


def with_headers(*names):
    parameters = [{"name": name, "in": "header", "required": True, "schema": TEXT} for name in names]
    return document({"/things": {"post": post(THING, parameters=parameters)}})


def scope_of(request):
    key, _, region, service = re.match(r"AWS4-HMAC-SHA256 Credential=(.*)/aws4_request", request.headers["Authorization"])[1].split("/")
    assert request.headers["X-Amz-Content-Sha256"] == hashlib.sha256(request.body).hexdigest()
    return key, region, service


def assert_snap_bi(made):
    assert "\npreset: snap-bi\n" in made.text
    sent = made.send()[0]
    text = f"POST:/things:value:{hashlib.sha256(sent.body).hexdigest()}:{sent.headers['X-TIMESTAMP']}"
    assert sent.headers["X-SIGNATURE"] == base64.b64encode(hmac.digest(b"value", text.encode(), "sha512")).decode()
    assert sent.headers["X-EXTERNAL-ID"].isdigit() and sent.headers["X-PARTNER-ID"]


@each({
    "API Gateway": {"type": "apiKey", "in": "header", "name": "Authorization", "x-amazon-apigateway-authtype": "awsSigv4"},
    "an HTTP scheme": {"type": "http", "scheme": "AWS4-HMAC-SHA256"},
})
def test_document_with_sigv4(bench, case):
    made = draft(bench, secured(case))
    assert made.variables == ["API_URL", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_REGION"]
    assert scope_of(made.send()[0]) == ("value", "value", "execute-api")


def test_document_with_snap_bi(bench):
    assert_snap_bi(draft(bench, with_headers(*SNAP_HEADERS)))


def test_document_with_rfc9421(bench):
    made = draft(bench, with_headers("Signature", "Signature-Input", "Content-Digest"))
    assert made.variables == ["API_URL", "API_KEY_ID", "API_SIGNING_KEY"]
    assert 'keyid="value"' in made.send()[0].headers["Signature-Input"]


COOKIE = {"type": "apiKey", "in": "cookie", "name": "sid"}


def login(*required):
    return {"/auth/sign-in": {"post": post({"required": required, "properties": {"email": TEXT, "password": TEXT, "otp": TEXT}})}}


def test_a_cookie_comes_from_the_login(bench):
    made = draft(bench, secured(COOKIE, **login("email", "password")))
    assert made.operations == ["create_thing"]
    server = bench.serve(lambda request: Response(200, b'{"id": "a"}', [("Set-Cookie", "sid=s3ss10n-77; Path=/")]))
    bench.run("api.yaml", "--only", "errors.no-internals", env=environment(made.variables, server.url))
    first, second = server.requests[:2]
    assert (first.target, first.json()) == ("/auth/sign-in", {"email": "value", "password": "value"})
    assert (second.target, second.headers["Cookie"]) == ("/things", "sid=s3ss10n-77")


def test_a_login_that_needs_more_is_not_guessed(bench):
    draft(bench, secured(COOKIE, **login("email", "password", "otp"))).has('header: {Cookie: "sid=${env.API_KEY}"}')


@each({
    "the option": f"--aws-sigv4 aws:amz:eu-west-1:s3 -u '{KEY_ID}:{SECRET}'",
    "as it was sent": f"""-H 'X-Amz-Date: 20240101T000000Z' -H 'X-Amz-Content-Sha256: UNSIGNED-PAYLOAD' \\
        -H 'Authorization: AWS4-HMAC-SHA256 Credential={KEY_ID}/20240101/eu-west-1/s3/aws4_request, Signature=5d67'""",
})
def test_curl_with_sigv4(bench, case):
    made = draft_of_curl(bench, f"curl api.test/things {case} -H 'X-Amz-Security-Token: IQoJb3JpZ2luX2Vj' -d name=a")
    assert not re.search(f"{KEY_ID}|Zq8v|IQoJ|2024", made.text)
    sent = made.send()[0]
    assert scope_of(sent) == ("value", "eu-west-1", "s3") and sent.headers["X-Amz-Security-Token"] == "value"


def test_try_signs_for_aws(bench):
    server = bench.serve(lambda request: reply({"id": str(len(server.requests))}, 201 if request.method == "POST" else 404))
    command = f"curl {server.url}/things --aws-sigv4 aws:amz:eu-west-1:execute-api -u '{KEY_ID}:{SECRET}' -d name=a"
    run = bench.kontrak("init", "--curl", bench.write("request.txt", command), "--try").exits(0)
    assert scope_of(server.requests[0]) == (KEY_ID, "eu-west-1", "execute-api")
    assert SECRET not in run.stdout + run.stderr


def test_curl_with_snap_bi(bench):
    values = ("Bearer t0k3n-8Hq2", "2024-01-01T00:00:00+07:00", "c2lnbmVk", "70001", "41807553")
    headers = " ".join(f"-H '{name}: {value}'" for name, value in zip(SNAP_HEADERS, values))
    made = draft_of_curl(bench, f"""curl 127.0.0.1:{bench.reserve_port()}/things {headers} --json '{{"name": "a"}}'""")
    assert not re.search("t0k3n|c2ln|2024|41807553", made.text)
    assert_snap_bi(made)
    bench.kontrak("init", "--curl", "request.txt", "--try").refuses("cannot sign")


def test_curl_with_rfc9421(bench):
    command = """curl api.test/things -H 'Signature-Input: sig1=("@method");alg="rsa-v1_5-sha256"' -H 'Signature: sig1=:c2ln:' -d a=b"""
    text = bench.kontrak("init", "--curl", bench.write("request.txt", command)).exits(0).stdout
    assert "scheme: rfc9421" in text and "algorithm: rsa-sha256" in text and "c2ln" not in text
