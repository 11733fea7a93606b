"""The keys of a step, and the matchers."""

import threading

from support import Response, each, in_turn, reply
from support.bench import own_check
from support.timing import NotYet

ORDER = Response(200, b'{"id": "ord_7", "total": 10.50, "note": null, "items": [{"n": 1}, {"n": 2}]}',
               [("X-Tag", "a"), ("X-Tag", "b")])
PENDING, DONE = reply({"state": "pending"}), reply({"state": "done"})


def in_groups_of(size):
    """Answers 200 only once that many requests are in flight."""
    barrier = threading.Barrier(size, timeout=8)

    def script(request):
        barrier.wait()
        return Response()

    return script


def test_repeat_sends_the_same_bytes(bench):
    server = bench.serve()
    steps = '- {send: {path: /, json: ["${ref}", "${uuid()}"]}, repeat: 4, expect: {status: 200}}'
    bench.scenario(server.url, steps).exits(0)
    assert [request.body for request in server.requests] == [server.requests[0].body] * 4
    ref, uuid = server.requests[0].json()
    assert len(ref) == 20 and ref.isalnum() and len(uuid) == 36


def test_repeat_counts_from_one(bench):
    server = bench.serve()
    bench.scenario(server.url, '- {send: {path: "/${n}"}, repeat: 3, expect: {status: 200}}').exits(0)
    assert server.targets() == ["/1", "/2", "/3"]


def test_expect_holds_for_each_repeat(bench):
    server = bench.serve(in_turn(Response(), Response(500), Response()))
    bench.scenario(server.url, "- {send: {path: /}, repeat: 3, expect: {status: 200}}").exits(1)


def test_concurrency_keeps_that_many_in_flight(bench):
    server = bench.serve(in_groups_of(4))
    bench.scenario(server.url, "- {send: {path: /}, repeat: 12, concurrency: 4, expect: {status: 200}}").exits(0)
    assert len(server.requests) == 12
    assert len({request.client_port for request in server.requests}) == 4


@each({"with a body": "{path: /, json: {a: 1}}", "without": "{path: /}"})
def test_together_has_every_copy_in_flight(bench, request):
    server = bench.serve(in_groups_of(10))
    steps = f"- {{send: {request}, repeat: 10, together: true, expect: {{status: 200}}}}"
    bench.scenario(server.url, steps).exits(0)
    # On a busy machine the copies may leave too far apart, and are then raced again.
    assert len({request.client_port for request in server.requests}) == len(server.requests) in range(10, 51, 10)


@each({
    "comes true": ("until: 30s", [PENDING, PENDING, DONE], 0, 3),
    "never true": ("until: 300ms", [PENDING], 1, 1),
    "holds": ("until: 30s, hold: 1s", [PENDING, DONE], 0, 3),
    "stops holding": ("until: 30s, hold: 30s", [PENDING, DONE, PENDING, DONE], 1, 3),
})
def test_polling(bench, case):
    keys, answers, status, least_requests = case
    server = bench.serve(in_turn(*answers))
    bench.scenario(server.url, f"- {{send: {{path: /}}, {keys}, expect: {{json: {{$.state: done}}}}}}").exits(status)
    assert len(server.requests) >= least_requests


def test_wait_pauses_between_steps(bench):
    server = bench.serve(NotYet(0.39, Response(409), in_turn(Response())))
    bench.scenario(server.url, """
        - {send: {path: /}, expect: {status: 409}}
        - wait: 400ms
        - {send: {path: /}, expect: {status: 200}}
    """).exits(0)


def test_finally_runs_after_a_failed_step(bench):
    server = bench.serve(ORDER)
    check = own_check("""
        - {send: {path: /make}, capture: {order: $.id}}
        - {send: {path: /break}, expect: {status: 418}}
        - {send: {path: /unreached}, capture: {refund: $.id}}
    """) + """
    finally:
      - send: {method: DELETE, path: "/refunds/${refund}"}
      - send: {method: DELETE, path: "/orders/${order}"}
    """
    failure = bench.run(bench.contract(server.url, check)).exits(1).check("own.check")
    assert server.targets() == ["/make", "/break", "/orders/ord_7"]
    assert "418" in failure["expected"] and "200" in failure["actual"]


def test_capture_that_finds_nothing_fails(bench):
    steps = "- {send: {path: /}, expect: {status: 200}, capture: {lost: $.absent}}"
    bench.scenario(bench.serve(ORDER).url, steps).exits(1)


# Each case is an expectation that ORDER meets, and a close one that it does not.
@each({
    "status class": ("status: 2xx", "status: 4xx"),
    "status list": ("status: [201, 200]", "status: [201, 202]"),
    "repeated header": ('headers: {x-tag: "a, b"}', "headers: {x-tag: a}"),
    "body": ("body: {contains: ord_7}", "body: {contains: ord_8}"),
    "plain value": ("json: {$.total: 10.5}", 'json: {$.total: "10.50"}'),
    "null": ("json: {$.note: null}", "json: {$.absent: null}"),
    "equals": ("json: {'$.items[0]': {equals: {n: 1}}}", "json: {'$.items[0]': {equals: {n: 2}}}"),
    "not_equals": ("json: {$.id: {not_equals: ord_8}}", "json: {$.id: {not_equals: ord_7}}"),
    "one_of": ("json: {$.id: {one_of: [a, ord_7]}}", "json: {$.id: {one_of: [a, ord]}}"),
    "matches": (r"json: {$.id: {matches: '^ord_\d$'}}", r"json: {$.id: {matches: '^\d'}}"),
    "contains": ("json: {'$.items[*].n': {contains: 2}}", "json: {'$.items[*].n': {contains: 3}}"),
    "exists": ("json: {$.note: {exists: true}, $.absent: {exists: false}}", "json: {$.absent: {exists: true}}"),
    "type": ("json: {$.total: {type: number}}", "json: {$.total: {type: string}}"),
    "length": ("json: {$.items: {length: 2}}", "json: {$.items: {length: 1}}"),
    "gt and lt": ("json: {$.total: {gt: 10, lt: 11}}", "json: {$.total: {gt: 10, lt: 10.5}}"),
    "ge and le": ("json: {$.total: {ge: 10.5, le: 10.5}}", "json: {$.total: {ge: 10.51, le: 11}}"),
    "filter gives a list": ("json: {'$.items[?@.n > 1].n': [2]}", "json: {'$.items[?@.n > 1].n': [1]}"),
    "every match meets a scalar": ("json: {'$.items[?@.n > 1].n': 2}", "json: {'$.items[*].n': 2}"),
})
def test_matcher(bench, case):
    server = bench.serve(ORDER)
    for expect, status in zip(case, (0, 1)):
        bench.scenario(server.url, f"- {{send: {{path: /}}, expect: {{{expect}}}}}").exits(status)


def test_json_expectation_fails_on_other_text(bench):
    server = bench.serve(Response(200, b"<html>"))
    bench.scenario(server.url, "- {send: {path: /}, expect: {json: {$.id: ord_7}}}").exits(1)
