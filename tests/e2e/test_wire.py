"""What the user wrote reaches the wire unchanged, and once."""

import gzip
import json
from urllib.parse import parse_qsl, unquote, urlsplit

from support import DROP, Response, each, reply

AWKWARD = 'a/b c&d="é"?#%+'


def sent(bench, request, top="", env=None):
    server = bench.serve()
    bench.scenario(server.url, f"- send: {request}\n  expect: {{status: 200}}", top=top, env=env).exits(0)
    (only,) = server.requests
    return only


def digits(body):
    """Parses JSON with each number as a 1-tuple of its text."""
    return json.loads(body, parse_int=lambda text: (text,), parse_float=lambda text: (text,))


def test_numbers_keep_their_text(bench):
    request = sent(bench, "{path: /, json: [10.00, 1e3, -0.0, 123456789012345678901234567890]}")
    assert digits(request.body) == [("10.00",), ("1e3",), ("-0.0",), ("123456789012345678901234567890",)]
    assert (request.method, request.headers.get_content_type()) == ("POST", "application/json")


def test_strings_stay_strings(bench):
    request = sent(bench, '{path: /, json: ["12", 007, no, on, 2026-01-31, "true", true, null]}')
    assert request.json() == ["12", "007", "no", "on", "2026-01-31", "true", True, None]


def test_braces_and_member_order_survive(bench):
    request = sent(bench, '{path: /, json: {z: "{{name}}", a: "$${ref}", m: "$5 {x}"}}')
    assert list(request.json().items()) == [("z", "{{name}}"), ("a", "${ref}"), ("m", "$5 {x}")]


def test_body_is_sent_byte_for_byte(bench):
    request = sent(bench, r'{method: PUT, path: /, headers: {Content-Type: text/csv}, body: " a,\té\r\n{ \0\n"}')
    assert (request.method, request.body) == ("PUT", " a,\té\r\n{ \0\n".encode())
    assert request.headers.get_all("Content-Type") == ["text/csv"]


def test_form_is_nested_with_brackets(bench):
    request = sent(bench, '{path: /, form: {amount: 10.00, card: {name: "A & B"}, tags: [x, y]}}')
    fields = [("amount", "10.00"), ("card[name]", "A & B"), ("tags[0]", "x"), ("tags[1]", "y")]
    assert parse_qsl(request.body.decode()) == fields
    assert request.headers.get_content_type() == "application/x-www-form-urlencoded"


def test_value_is_escaped_for_where_it_lands(bench):
    request = sent(bench, '{path: "/items/${env.V}", query: {q: "${env.V}"}, json: {note: "<${env.V}>"}}',
                   env={"V": AWKWARD})
    url = urlsplit(request.target)
    assert [unquote(segment) for segment in url.path.split("/")] == ["", "items", AWKWARD]
    assert parse_qsl(url.query) == [("q", AWKWARD)]
    assert request.json() == {"note": f"<{AWKWARD}>"}


def test_value_is_never_expanded_twice(bench):
    assert sent(bench, '{path: /, json: ["${env.V}"]}', env={"V": "${ref}"}).json() == ["${ref}"]


def test_whole_template_keeps_its_type(bench):
    request = sent(bench, '{path: /, json: ["${price}", "${price} EUR", "${tags}"]}', "vars: {price: 1.50, tags: [a]}")
    assert digits(request.body) == [("1.50",), "1.50 EUR", ["a"]]


def test_capture_keeps_type_and_digits(bench):
    body = b'{"big": 9007199254740993123456, "price": 10.10, "text": "42", "object": {"ok": true}, "raw": "${ref}"}'
    server = bench.serve(Response(200, body, [("X-Next", "007")]))
    bench.scenario(server.url, """
        - send: {path: /first}
          capture: {big: $.big, price: $.price, text: $.text, object: $.object, raw: $.raw, next: {header: x-next}}
        - send:
            path: /second/${big}/${next}
            json: {big: "${big}", price: "${price}", text: "${text}", object: "${object}", raw: "${raw}"}
          expect: {status: 200}
    """).exits(0)
    assert server.requests[1].target == "/second/9007199254740993123456/007"
    assert digits(server.requests[1].body) == digits(body)


def test_captured_line_break_adds_no_header(bench):
    server = bench.serve(reply({"id": "a\r\nX-Added: yes"}))
    run = bench.scenario(server.url, """
        - {send: {path: /first}, capture: {made: $.id}}
        - {send: {path: /second, headers: {X-Id: "${made}"}}, expect: {status: 200}}
    """)
    assert run.status in (1, 3)
    assert server.targets() == ["/first"]


def test_send_has_no_expect_header_and_no_key(bench):
    request = sent(bench, f"{{path: /, body: {'x' * 1_100_000}}}")
    assert len(request.body) == 1_100_000
    assert "Expect" not in request.headers and "Idempotency-Key" not in request.headers


@each({"GET": "{path: /dropped}", "POST": "{path: /dropped, json: {}}"})
def test_dropped_request_is_counted_each_time_it_is_sent(bench, request):
    # The first request leaves a connection open, which is when an HTTP library would retry unasked.
    server = bench.serve(lambda sent: DROP if sent.target == "/dropped" else Response())
    run = bench.scenario(server.url, f"""
        - {{send: {{path: /first}}, expect: {{status: 200}}}}
        - {{send: {request}, expect: {{status: 200}}}}
    """).exits(3)
    assert len(server.requests) == run.result["requests"]


def test_redirect_is_not_followed(bench):
    server = bench.serve(reply({}, 307, {"Location": "/elsewhere"}))
    bench.scenario(server.url, "- {send: {path: /here}, expect: {status: 307}}").exits(0)
    assert server.targets() == ["/here"]


def test_gzip_is_decoded(bench):
    server = bench.serve(Response(200, gzip.compress(b'{"packed": true}'), [("Content-Encoding", "gzip")]))
    bench.scenario(server.url, "- {send: {path: /}, expect: {json: {$.packed: true}}}").exits(0)
