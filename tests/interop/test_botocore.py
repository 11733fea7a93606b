"""aws_sigv4 gives the signatures that botocore gives."""

import json
from pathlib import Path

from support import each

SECRET = "audit/secret+7Kq2"
REQUESTS = [
    "{path: /}",
    "{path: /jobs, json: {name: é}}",
    "{method: PUT, path: '/bucket/a b/é:$+(1).txt', body: text}",
    "{path: '/things/${env.ARN}/'}",
    "{path: /a//b/./c/../d}",
    "{path: /jobs, query: {z: 'a b+c/é~*', a-b: '', a: [2, 1]}}",
    "{path: '/bucket?uploads&prefix=a+b:c'}",
    "{method: DELETE, path: /x, headers: {X-Amz-Meta-A: 'one   two', X-Amz-Meta-A-B: '', X-Amz-Security-Token: t}}",
    "{path: /files, multipart: {name: a}}",
    "{path: /, form: {Action: ListQueues}}",
]


def as_input(url, request):
    """Without the headers that botocore is to work out, and those that kontrak leaves unsigned."""
    left_out = {"authorization", "host", "x-amz-content-sha256", "accept", "content-length"}
    return {"method": request.method, "url": url + request.target, "body": request.body.decode("latin-1"),
            "headers": {name: text for name, text in request.headers.items() if name.lower() not in left_out}}


@each({"s3": "s3", "execute-api": "execute-api"})
def test_signatures_match(bench, service):
    server = bench.serve()
    auth = f"auth: {{aws_sigv4: {{access_key: AKIDAUDIT, secret_key: {SECRET}, region: eu-west-1, service: {service}}}}}"
    steps = [f"- {{send: {request}, expect: {{status: 200}}}}" for request in REQUESTS]
    steps.append("- {send: {path: /raced, json: {a: 1}}, repeat: 2, together: true, expect: {status: 200}}")
    bench.scenario(server.url, "\n".join(steps), top=auth, env={"ARN": "arn:aws:a/b"}).exits(0)
    assert len(server.requests) >= len(REQUESTS) + 2

    bench.write("sent.json", json.dumps([as_input(server.url, request) for request in server.requests]))
    signer = bench.start("/usr/bin/python3", "-B", Path(__file__).with_name("sigv4.py"), "sent.json", service, SECRET)
    assert signer.finish().exits(0).stdout.splitlines() == [request.headers["Authorization"] for request in server.requests]
