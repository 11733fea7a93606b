"""`schema` as an expectation and as a matcher."""

from support import Response, each, reply

ORDER = Response(200, b'{"id": "ord_7", "note": "${x}", "items": [{"n": 1}, {"n": "2"}]}', [("X-Left", "3")])
OPENAPI = """
    openapi: 3.0.3
    components:
      schemas:
        Order: {properties: {items: {items: {$ref: "parts/item.json"}}}}
"""


@each({
    "fits": ("schema: {required: [id]}", 0),
    "lacks a member": ("schema: {required: [total]}", 1),
    "no templates": ('schema: {properties: {note: {const: "${x}"}}}', 0),
    "beside a template": ('schema: {required: [total]}, body: {not_equals: "${ref}"}', 1),
    "matcher fits": ('json: {$.id: {schema: {pattern: ^ord_}, not_equals: "${ref}"}}', 0),
    "matcher misses": ("json: {$.id: {schema: {format: uuid}}}", 1),
    "matcher on nothing": ("json: {$.gone: {schema: true}}", 1),
    "header as a number": ("headers: {X-Left: {schema: {type: integer}}}", 0),
    "header as text": ("headers: {X-Left: {schema: {type: string}}}", 0),
    "header too low": ("headers: {X-Left: {schema: {minimum: 5}}}", 1),
    "body as JSON": ("body: {schema: {required: [total]}}", 1),
})
def test_schema_decides_the_step(bench, case):
    expect, status = case
    bench.scenario(bench.serve(ORDER).url, f"- {{send: {{path: /}}, expect: {{{expect}}}}}").exits(status)


def test_schema_wants_a_json_body(bench):
    server = bench.serve(Response(200, b"<html>"))
    bench.scenario(server.url, "- {send: {path: /}, expect: {schema: true}}").exits(1)


def test_schema_failure_names_both_places(bench):
    bench.write("spec/open.yaml", OPENAPI)
    bench.write("spec/parts/item.json", '{"properties": {"n": {"type": "integer", "nullable": true}}}')
    steps = '- {send: {path: /}, expect: {schema: "${spec}#/components/schemas/Order"}}'
    outcome = bench.scenario(bench.serve(ORDER).url, steps, top="vars: {spec: spec/open.yaml}")
    outcome.exits(1)
    assert "$.items[1].n" in str(outcome.result)
    assert "spec/parts/item.json#/properties/n/type" in str(outcome.result)


def test_schema_faults_come_before_any_request(bench):
    server = bench.serve()
    steps = f'- {{send: {{path: /}}, expect: {{schema: {{$ref: "{server.url}/order.json"}}}}}}'
    outcome = bench.scenario(server.url, steps)
    outcome.exits(2)
    assert "api.yaml:" in outcome.stderr and "is remote" in outcome.stderr
    assert not server.requests


ACCOUNT = """
limits: {quiet: 10ms}
x-schema: &account
  allOf:
    - required: [id, password, name]
    - properties: {id: {readOnly: true}, password: {writeOnly: true}, name: {type: string}}
operations:
  open:
    request: {path: /accounts, json: {name: Ann, password: hunter2}}
    request_schema: *account
    response_schema: *account
"""


@each({"whole": ({"id": 1, "name": "Ann"}, "pass"), "no id": ({"name": "Ann"}, "fail")})
def test_a_member_that_goes_one_way_is_required_only_that_way(bench, case):
    account, verdict = case

    def answer(request):
        is_valid = b'"name":"Ann"' in request.body and b"password" in request.body
        return reply(account, 201) if is_valid else reply({}, 422)

    outcome = bench.run(bench.contract(bench.serve(answer).url, ACCOUNT, "trust_responses: true"), "--only", "schema.re*")
    outcome.finds({"schema.request": "pass", "schema.response": verdict})
