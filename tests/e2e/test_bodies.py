"""Multipart bodies, and locations in cookies and in text that is not JSON."""

from support import Response, each, reply
from support.server import parts_of

UPLOAD = """
trust_responses: true
operations:
  upload:
    request: {path: /scans, multipart: {title: "${ref}", page: {file: page.bin, type: image/png}}}
"""
PAGE = Response(200, "<p>é</p><row>a1</row><row>b2</row>".encode(), [
    ("Set-Cookie", "theme=dark; Path=/"),
    ("Set-Cookie", "slip=s-77; HttpOnly; Comment=theme=light"),
    ("Location", "/loans/L9?fresh=1"),
])


def test_parts_arrive_whole_and_in_order(bench):
    content = b"\x89PNG\r\n\0--kontrak-first-boundary-00000000--\r\n"
    bench.write("files/page.bin", content)
    server = bench.serve()
    steps = """
        - send: {path: /, multipart: {title: "é \\"x\\"", pages: 2, page: {file: files/page.bin, type: image/png}}}
          expect: {status: 200}"""
    bench.scenario(server.url, steps).exits(0)
    (request,) = server.requests
    assert request.method == "POST"
    assert parts_of(request) == [("title", None, "text/plain", 'é "x"'.encode()), ("pages", None, "text/plain", b"2"),
                                 ("page", "page.bin", "image/png", content)]


@each({
    "of the parts": (lambda request: repr(parts_of(request)), "pass"),
    "of the bytes": (lambda request: request.body, "warn"),
})
def test_another_boundary_finds_the_digest(bench, case):
    digest, verdict = case
    seen = {}

    def upload(request):
        key = request.headers["Idempotency-Key"]
        if seen.setdefault(key, digest(request)) != digest(request):
            return reply({"error": "mismatch"}, 422)
        return reply({"id": key}, 201)

    bench.write("page.bin", b"\x89PNG")
    contract = bench.contract(bench.serve(upload).url, UPLOAD)
    run = bench.run(contract, "--only", "idempotency.canonical", "--only", "idempotency.faithful")
    run.finds({"idempotency.canonical": verdict, "idempotency.faithful": "pass"})


@each({
    "cookie": ("{cookie: slip}", "s-77"),
    "cookie, not an attribute": ("{cookie: theme}", "dark"),
    "body": ("{regex: '<row>(\\w+)<'}", "a1"),
    "no group": ("{regex: 'b\\d'}", "b2"),
    "header": ("{header: Location, regex: '/loans/(\\w+)'}", "L9"),
    "in a cookie": ("{cookie: slip, regex: '-(\\d+)'}", "77"),
})
def test_location_is_read(bench, case):
    location, found = case
    server = bench.serve(PAGE)
    steps = f"""
        - {{send: {{path: /}}, capture: {{found: {location}}}}}
        - {{send: {{path: "/${{found}}"}}, expect: {{status: 200}}}}"""
    bench.scenario(server.url, steps).exits(0)
    assert server.targets() == ["/", f"/{found}"]


@each({"right": (2, "pass"), "wrong": (1, "fail")})
def test_items_counts_the_matches(bench, case):
    count, verdict = case
    steps = f"- {{probe: {{path: /, items: {{regex: '<row>'}}}}, expect: {{value: {count}}}}}"
    bench.scenario(bench.serve(PAGE).url, steps, top="limits: {settle: 200ms}").finds({"own.check": verdict})


@each({
    "missing file": ("send: {path: /, multipart: {page: {file: none.bin}}}", "none.bin"),
    "two bodies": ("send: {path: /, multipart: {a: b}, json: {}}", "keep one"),
    "bad pattern": ("{send: {path: /}, capture: {a: {regex: '(x'}}}", "a regular expression"),
    "header and cookie": ("{send: {path: /}, capture: {a: {header: A, cookie: b}}}", "keep one"),
})
def test_bad_input_is_a_file_error(bench, case):
    step, words = case
    server = bench.serve()
    bench.scenario(server.url, f"- {step}").refuses("api.yaml:", words)
    assert not server.requests
