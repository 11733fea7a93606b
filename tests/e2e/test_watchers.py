"""The errors, trace and schema checks, each selected alone, on subtly faulty targets and oddly correct ones."""

import json
import re
import uuid
from datetime import date

from support import Response, each, only, reply

OPERATION = """
limits: {settle: 300ms, quiet: 20ms, duplicates: 2}
auth: {bearer: first-tenant}
identities: {read_only: {bearer: only-a-reader}}
idempotency: {required: true}
operations:
  order:
    request: {path: /orders, json: {ref: "${ref}", amount: 5, code: AB, day: "2030-01-31", tags: [a]}}
    read: {path: "/orders/${id}"}
    update: {method: PATCH, path: "/orders/${id}", json: {version: "${version}"}}
    version: $.version
    lifecycle: {initial: [open], transitions: {open: [done]}, final: [done]}
    vary: {$.amount: 6}
    effects: {path: "/count/${ref}", count: $.count}
    request_schema:
      type: object
      required: [amount]
      additionalProperties: false
      properties:
        ref: {type: string}
        amount: {type: integer, minimum: 1, exclusiveMaximum: 10}
        code: {type: string, pattern: "^[A-Z]+$", minLength: 2, maxLength: 4}
        day: {type: string, format: date}
        tags: {type: array, minItems: 1, maxItems: 2, uniqueItems: true}
"""
TOP = "errors: {code: $.type, message: $.title, request_id: $.rid}\nrequest_id: {header: Request-Id}"
TYPES = {"ref": str, "amount": int, "code": str, "day": str, "tags": list}


def is_day(text):
    try:
        return bool(date.fromisoformat(text))
    except ValueError:
        return False


RULES = {
    "minimum": lambda body: body["amount"] >= 1,
    "exclusiveMaximum": lambda body: body["amount"] != 10,
    "minLength": lambda body: len(body["code"]) >= 2,
    "maxLength": lambda body: len(body["code"]) <= 4,
    "pattern": lambda body: re.fullmatch("[A-Z]+", body["code"]),
    "calendar": lambda body: body["day"][:1] != "2" or is_day(body["day"]),
    "format": lambda body: body["day"][:1] == "2",
    "minItems": lambda body: body["tags"],
    "maxItems": lambda body: len(body["tags"]) <= 2,
    "uniqueItems": lambda body: len(set(body["tags"])) == len(body["tags"]),
    "additionalProperties": lambda body: set(body) <= set(TYPES),
}


class Orders:
    """`twist` may change each response, given the name of what happened."""

    def __init__(self, twist=lambda name, response: None, lax=""):
        self.twist, self.lax, self.keys, self.versions = twist, lax, {}, {}

    def __call__(self, request):
        if request.target.startswith("/count/"):
            return reply({"count": sum(body.get("ref") == request.target[7:] for body, _ in list(self.keys.values()))})
        name, status, body = self.handle(request)
        rid = uuid.uuid4().hex
        body = {"type": name, "title": "No.", "rid": rid} if status >= 400 else {**body, "status": "open", "rid": rid}
        response = {"status": status, "body": body, "headers": {"Request-Id": rid}, "key": request.headers["Idempotency-Key"]}
        self.twist(name, response)
        text = b"" if response["status"] == 204 else json.dumps(response["body"]).encode()
        return Response(response["status"], text, list(response["headers"].items()))

    def handle(self, request):
        token, number = request.headers["Authorization"], request.target[8:]
        if token == "Bearer only-a-reader":
            return "forbidden", 403, None
        if token != "Bearer first-tenant":
            return "bad-token" if token else "no-token", 401, None
        if number and number not in self.versions:
            return "unknown", 404, None
        if request.method == "GET":
            return "read", 200, {"id": number, "version": self.versions[number]}
        try:
            body = request.json()
        except ValueError:
            return "broken-update" if number else "broken", 400, None
        if not number:
            return self.create(request.headers["Idempotency-Key"], body)
        if body["version"] != self.versions[number]:
            return "stale", 409, None
        self.versions[number] += 1
        return "updated", 200, {"id": number, "version": self.versions[number]}

    def create(self, key, body):
        if not key:
            return "no-key", 400, None
        if "amount" not in body or any(name in body and type(body[name]) is not kind for name, kind in TYPES.items()):
            return "mistyped", 400, None
        if not all(rule(body) for name, rule in RULES.items() if name != self.lax):
            return "out-of-range", 422, None
        first, number = self.keys.setdefault(key, (body, uuid.uuid4().hex))
        if first != body:
            return "reused", 422, None
        return "created", 201, {"id": number, "version": self.versions.setdefault(number, 1)}


def audit(bench, target, globs, top=TOP):
    return bench.run(bench.contract(bench.serve(target).url, top, OPERATION), *only(*globs.split()))


def on(names, status=None, headers=None, **members):
    def twist(name, response):
        if name in names.split():
            response["status"] = status or response["status"]
            response["headers"].update(headers or {})
            response["body"] = {key: value for key, value in {**response["body"], **members}.items() if value is not None}

    return twist


def test_one_status_for_types_and_another_for_ranges_passes(bench):
    outcome = audit(bench, Orders(), "errors.* trace.* schema.request").exits(0)
    outcome.finds({"errors.consistent": "pass", "errors.malformed": "pass", "trace.unique": "pass", "schema.request": "pass"})


@each({name: name for name in "forbidden bad-token no-token unknown broken-update stale mistyped out-of-range reused no-key".split()})
def test_a_watcher_alone_meets_each_error(bench, name):
    audit(bench, Orders(on(name, title=None)), "errors.envelope").finds({"errors.envelope": "fail"})


@each({name: name for name in RULES})
def test_each_keyword_is_broken_by_itself(bench, name):
    audit(bench, Orders(lax=name), "schema.request").finds({"schema.request": "fail"})


def stores_id(when):
    """The first id under a key comes back: in an error's body, or as the header of a mismatch."""
    stored = {}

    def twist(name, response):
        first = stored.setdefault(response["key"], response["body"]["rid"])
        if when == "replayed" and response["key"] and name == "created":
            response["body"]["rid"] = first
        if when == name:
            response["headers"]["Request-Id"] = first

    return twist


def with_type(then):
    return lambda name, response: (on("created updated", type="order")(name, response), then(name, response))


LONG = "https://example.invalid/" + "problems/" * 40
PROBLEM = {"Content-Type": "application/problem+json"}
IN_BODY = "request_id: $.rid"
TARGETS = {
    "422 for broken JSON": (on("broken", 422), "errors.malformed", "pass"),
    "500 for a broken update": (on("broken-update", 500), "errors.malformed", "fail"),
    "a message of spaces": (on("unknown", title=" "), "errors.envelope", "fail"),
    "an empty object for a code": (on("unknown", type={}), "errors.envelope", "fail"),
    "a problem with no type": (on("unknown", headers=PROBLEM, type=None), "errors.envelope", "pass"),
    "plain JSON with no type": (on("unknown", type=None), "errors.envelope", "fail"),
    "about:blank": (on("unknown broken", type="about:blank"), "errors.consistent", "pass"),
    "long codes": (lambda name, response: response["body"].update(type=LONG + name), "errors.consistent", "pass"),
    "a code as a number and as text": (lambda name, response: (on("unknown", type=7)(name, response), on("broken", type="7")(name, response)),
                                       "errors.consistent", "fail"),
    "a resource with a type": (with_type(on("updated", type="revision")), "errors.not-in-success", "pass"),
    "and a problem in a 200": (with_type(on("stale", 200)), "errors.not-in-success", "fail"),
    "a trace in a header": (on("broken", headers={"X-Debug": "at Api.parse(Api.java:41)"}), "errors.no-internals", "warn"),
    "an id that was never set": (on("no-token", headers={"Request-Id": "undefined"}), "trace.request-id", "fail"),
    "an id of zeros": (on("stale", headers={"Request-Id": "0" * 32}), "trace.request-id", "fail"),
    "a 204 with no header": (on("updated", 204, {"Request-Id": ""}), "trace.request-id", "fail"),
    "a 204 with no body": (on("updated", 204), "trace.request-id", "pass", IN_BODY),
    "a replay with its first id": (stores_id("replayed"), "trace.unique", "pass", IN_BODY),
    "a mismatch with the success's id": (stores_id("reused"), "trace.unique", "fail"),
    "a read from a cache": (on("read", headers={"Request-Id": "cached", "Age": "3"}), "trace.unique", "pass"),
}


@each(TARGETS)
def test_verdict(bench, case):
    twist, check, verdict, *top = case
    audit(bench, Orders(twist), check, *top).finds({check: verdict})


def test_a_stored_error_keeps_its_first_id_in_the_body(bench):
    stored = {}

    def twist(name, response):
        if name == "reused":
            response["body"] = stored.setdefault(response["key"], response["body"])

    twice = """
checks:
  - id: mine
    steps: [{call: order}, {call: order, edit: {$.amount: 6}, repeat: 2, expect: {status: 422}}]"""
    audit(bench, Orders(twist), "trace.matches mine", TOP + twice).finds({"trace.matches": "pass", "mine": "pass"})


@each({"typed": ("{type: 'null'}", "pass"), "open": ("{}", "warn")})
def test_each_branch_of_a_property_needs_a_type(bench, case):
    branch, verdict = case
    schema = f"{{required: [a], properties: {{a: {{anyOf: [{{type: string}}, {branch}]}}}}}}"
    operation = f"operations: {{order: {{request: {{path: /, json: {{a: b}}}}, request_schema: {schema}, response_schema: {schema}}}}}"
    bench.run(bench.contract(bench.serve(Orders()).url, operation), "--only", "schema.explicit").finds({"schema.explicit": verdict})
