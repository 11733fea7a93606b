"""Each idempotency check's pass message, read as a claim: subtle targets that make it false, and odd ones that keep it."""

import json
import time
import uuid
from urllib.parse import parse_qsl, urlsplit

from support import Response, each, reply
from support.till import CHARGE, OWNER, PROBE, Till, audit, till
from support.timing import COMPANY_WAIT

QUERY = CHARGE.replace("path: /charges", "path: /charges\n      query: {account: 12, capture: true}")
REFUND = '  refund:\n    request: {path: /refunds, json: {ref: "${ref}", cents: 700}}\n'
TWINS = "operations:\n" + REFUND + REFUND.replace("refund", "charge")
NEEDS = {
    "query-scope": {"operation": QUERY},
    "operation-scope": {"operation": TWINS},
    "key-required": {"top": "idempotency: {required: true}"},
    "key-too-long": {"top": "idempotency: {max_length: 64}"},
    "distinct-keys": {"top": "idempotency: {max_length: 64}"},
    "after-failure": {"top": 'hooks: {fail_next: {method: POST, path: "/fail/${ref}"}}'},
    "retention": {"top": "idempotency: {ttl: 5s}"},
    "restart": {"top": "hooks: {restart: {method: POST, path: /restart}}"},
}


def acting(stage, after=0.0, when=lambda request: True):
    """The stage as it is, but it also charges."""
    def changed(self, request, *more):
        answer = getattr(Till, stage)(self, request, *more)
        if answer and when(request):
            self.book(request, after=after)
        return answer
    return {stage: changed}


def replaying(change=lambda body: body, status=201, headers=lambda first: first, from_use=2, **style):
    def replay(self, request, record):
        if record.uses < from_use:
            return record.response
        return Response(status, json.dumps(change(json.loads(record.response.body)), **style).encode(), headers(record.response.headers))
    return till(replay=replay)


def on_use(number, answer):
    return till(replay=lambda self, request, record: answer if record.uses == number else record.response)


def blind_to(*path):
    def fingerprint(self, request):
        body = holder = request.json()
        for step in path[:-1]:
            holder = holder[step]
        del holder[path[-1]]
        return body
    return till(fingerprint=fingerprint)


def after_mismatch(damage, *habits):
    def mismatch(self, request, record):
        damage(self, request, record)
        return reply({}, 422)
    return till(*habits, mismatch=mismatch)


def overwrite_response(self, request, record):
    record.response = reply({**json.loads(record.response.body), **request.json()}, 201, dict(record.response.headers))


def waiting(self, request, record):
    while not record.response:
        time.sleep(0.01)
    return record.response


def nobody_wins(self, request, record):
    if record.contested.wait(COMPANY_WAIT):
        return reply({}, 409)
    return Till.first(self, request, record)


def unlocks_late(self, request, record):
    """The response leaves before the key's lock is released."""
    if time.monotonic() < record.__dict__.setdefault("free_at", time.monotonic() + 0.15):
        return reply({}, 409)
    return record.response


def stops_behind_a_proxy(self, request, record):
    """A caller that left at once never reaches the handler, and one that leaves later keeps it from storing the key."""
    time.sleep(0.03)
    answer = reply({}, 499)
    if not request.has_hung_up():
        time.sleep(0.4)
        answer = self.charge(request)
    if request.has_hung_up():
        del self.records[self.slot(request)]
    else:
        record.response = answer
    return answer


def by_key_alone(self, request):
    return next((record for slot, record in list(self.records.items()) if slot[2] == self.key(request)), None)


def cache_before_auth(status=201, when=lambda request: True):
    def stranger(self, request):
        record = by_key_alone(self, request)
        return Response(status, record.response.body) if record and when(request) else reply({}, 401)
    return till(stranger=stranger)


def evicts_other_tenants(self, request, record):
    for slot in [slot for slot in self.records if slot[2] == self.key(request) and slot != self.slot(request)]:
        del self.records[slot]
    return Till.first(self, request, record)


def stores(answer):
    def failure(self, request, record):
        record.response = answer
        return reply({"error": "internal"}, 500)
    return till(failure=failure)


def forgets_at_restart(self):
    self.records.clear()
    return reply({})


def takes_keys(test, status=400):
    return till(refuse_key=lambda self, request: None if test(self.key(request)) else reply({}, status))


def is_uuid4(key):
    try:
        return uuid.UUID(key).version == 4 and str(uuid.UUID(key)) == key
    except ValueError:
        return False


def unscoped(self, request):
    return self.tenant(request), self.key(request)


def kept_for(seconds, *habits):
    return till(*habits, is_kept=lambda self, record: time.monotonic() - record.used_at < seconds)


FALSE = {
    "replay": {
        "the tenth copy runs again": till(is_kept=lambda self, record: record.uses < 9),
        "one copy gets a 500": on_use(7, reply({}, 500)),
        "one copy gets another id": on_use(7, reply({"id": "ch_other"}, 201)),
        "a replay charges": till(**acting("replay")),
        "a replay charges late": till(**acting("replay", after=0.5)),
        "keys are kept by connection": till(slot=lambda self, request: (request.client_port, self.key(request))),
        "copies are in flight for ever": till(replay=Till.in_flight),
    },
    "faithful": {
        "another status": replaying(status=200),
        "no Location": replaying(headers=lambda first: []),
        "another media type": replaying(headers=lambda first: [*first, ("Content-Type", "text/plain")]),
        "a big number is rounded": replaying(lambda body: {**body, "trace": int(float(body["trace"]))}),
        "a number becomes text": replaying(lambda body: {**body, "cents": "700"}),
        "a null is dropped": replaying(lambda body: {name: value for name, value in body.items() if value is not None}),
        "a list is reversed": replaying(lambda body: {**body, "tags": body["tags"][::-1]}),
        "a member is added": replaying(lambda body: {**body, "_row": 7}),
        "only the first replay is whole": replaying(lambda body: {"id": body["id"]}, from_use=3),
    },
    "concurrent": {
        "losers run": till("overlaps", in_flight=Till.first),
        "losers run under one id": till("ids by reference", "overlaps", in_flight=Till.first),
        "losers are refused and charge late": till("overlaps", **acting("in_flight", after=0.5)),
        "losers get a 500": till("overlaps", in_flight=lambda *_: reply({}, 500)),
        "losers get a success with nothing in it": till("overlaps", in_flight=lambda *_: reply({}, 201)),
        "nobody wins": till(first=nobody_wins),
    },
    "mismatch": {
        "blind to a nested string": blind_to("card", "holder"),
        "blind to a boolean": blind_to("card", "save"),
        "blind to a number in a list": blind_to("lines", 0, "units"),
        "blind to the currency": blind_to("currency"),
        "compares lengths": till(fingerprint=lambda self, request: len(request.body)),
        "refuses and charges": till(**acting("mismatch")),
        "a refusal frees the key": after_mismatch(lambda self, request, _: self.records.pop(self.slot(request))),
        "a refusal frees the key, under one id": after_mismatch(lambda self, request, _: self.records.pop(self.slot(request)), "ids by reference"),
        "a refusal is stored": after_mismatch(lambda self, request, record: setattr(record, "response", reply({}, 422))),
        "a refused change is applied": after_mismatch(overwrite_response),
    },
    "query-scope": {
        "blind to the query": till(fingerprint=lambda self, request: request.json()),
        "blind to the last parameter": till(fingerprint=lambda self, request: parse_qsl(urlsplit(request.target).query)[0]),
        "crashes": till(mismatch=lambda *_: reply({}, 500)),
    },
    "canonical": {
        "compares bytes": till(fingerprint=lambda self, request: request.body),
        "sorts only the top level": till(fingerprint=lambda self, request: str(sorted(request.json().items()))),
        "does not undo escapes": till(fingerprint=lambda self, request: (request.json(), b"\\u" in request.body)),
        "runs again under one id": till("ids by reference", slot=lambda self, request: (self.key(request), request.body)),
    },
    "distinct-keys": {
        "drops the 64th character": till(slot=lambda self, request: self.key(request)[:63]),
        "drops it and replays anything": till(slot=lambda self, request: self.key(request)[:63], mismatch=Till.replay),
    },
    "key-required": {
        "takes an empty key": takes_keys(lambda key: key is not None),
        "takes no key": takes_keys(lambda key: key != ""),
        "refuses and charges late": till(**acting("refuse_key", after=0.5)),
    },
    "key-too-long": {
        "takes one more": takes_keys(lambda key: len(key) <= 65),
        "crashes": takes_keys(lambda key: len(key) <= 64, 500),
    },
    "tenant-scope": {
        "keys are shared": till(slot=Till.key),
        "keys are shared for one payload": till(slot=lambda self, request: (self.key(request), request.body)),
        "keys are shared and refused": till(slot=Till.key, fingerprint=Till.tenant),
        "a tenant evicts another's key": till(first=evicts_other_tenants),
    },
    "operation-scope": {
        "keys are shared": till(slot=unscoped, mismatch=Till.replay),
        "keys are shared for one payload": till(slot=unscoped),
    },
    "replay-auth": {
        "the cache comes first": cache_before_auth(),
        "any token will do": cache_before_auth(when=lambda request: request.headers["Authorization"]),
        "the token's start will do": cache_before_auth(when=lambda request: OWNER[:10] in request.headers.get("Authorization", "")),
        "a 401 with the stored body": cache_before_auth(401),
    },
    "lost-response": {
        "a hang-up in mid-work frees the key": till(first=stops_behind_a_proxy),
        "a retry runs beside the first": till(work=0.4, in_flight=Till.first),
        "a retry in flight strands the key": till(work=0.4, in_flight=lambda self, request, record: setattr(record, "fingerprint", 0) or reply({}, 409)),
        "a replay charges late": till(**acting("replay", after=0.5)),
    },
    "after-failure": {
        "the key stays in flight": stores(None),
        "charges, fails and releases": till(**acting("failure")),
        "charges late, fails and releases": till(**acting("failure", after=0.5)),
        "replays a success that never was": stores(reply({"id": "ch_none"}, 201)),
    },
    "retention": {
        "kept for half of it since the last use": kept_for(2.5),
        "forgotten under one id": kept_for(2.5, "ids by reference"),
    },
    "restart": {
        "keys are in memory": till(restart=forgets_at_restart),
        "keys are in memory, under one id": till("ids by reference", restart=forgets_at_restart),
    },
}

TRUE = {
    "replay": {
        "effects come late": till(book=lambda self, request, name: Till.book(self, request, name, 0.2)),
        "the lock outlasts the response": till(replay=unlocks_late),
        "one copy is told to slow down": on_use(5, reply({}, 429, {"Retry-After": "1"})),
    },
    "faithful": {
        "written another way": replaying(indent=2, sort_keys=True),
        "a number is written another way": replaying(lambda body: {**body, "cents": 700.0}),
        "a charset is added": replaying(headers=lambda first: [*first, ("Content-Type", "Application/JSON; charset=utf-8")]),
        "the lock outlasts the response": till(replay=unlocks_late),
    },
    "concurrent": {"losers wait": till("overlaps", in_flight=waiting), "losers are refused": till("overlaps")},
    "mismatch": {
        "400": till(mismatch=lambda *_: reply({}, 400)),
        "takes only what it knows": till(is_valid=lambda self, body: body["lines"][0]["sku"] == "tea" and body["cents"] % 100 == 0),
        "the lock outlasts the response": till(replay=unlocks_late),
    },
    "query-scope": {
        "refuses": Till(),
        "runs": till(slot=lambda self, request: (request.target, self.key(request))),
        "runs, with ids by account": till("serial ids", slot=lambda self, request: (request.target, self.key(request))),
    },
    "canonical": {"the lock outlasts the response": till(replay=unlocks_late)},
    "distinct-keys": {"ids by reference": Till("ids by reference")},
    "key-required": {"plain": Till()},
    "key-too-long": {"431": takes_keys(lambda key: len(key) <= 64, 431)},
    "tenant-scope": {"ids by tenant": Till("serial ids"), "ids by reference": Till("ids by reference")},
    "operation-scope": {"refuses": till(slot=unscoped, fingerprint=lambda self, request: request.target),
                        "ids by kind": Till("serial ids"), "ids by reference": Till("ids by reference")},
    "replay-auth": {"a 403 that quotes the request": till(stranger=lambda self, request: reply({"got": request.body.decode()}, 403))},
    "lost-response": {"slow": till(work=0.3), "retries wait": till(work=0.3, in_flight=waiting)},
    "after-failure": {"releases": Till(), "stores the error": stores(reply({"error": "internal"}, 500))},
    "retention": {"kept for just that long": kept_for(5.5)},
    "restart": {"plain": Till()},
}


def cases(table):
    return {f"{check}: {name}": (check, target) for check, targets in table.items() for name, target in targets.items()}


def verdict(bench, check, target):
    outcome = audit(bench, target, check, **NEEDS.get(check, {}))
    return {found["verdict"] for found in outcome.checks(f"idempotency.{check}")} - {"skip"}


@each(cases(FALSE))
def test_false_claim_does_not_pass(bench, case):
    assert verdict(bench, *case) in ({"fail"}, {"warn"})


@each(cases(TRUE))
def test_odd_design_passes(bench, case):
    assert verdict(bench, *case) == {"pass"}


def test_keys_that_differ_at_the_end_are_still_uuids(bench):
    audit(bench, takes_keys(is_uuid4), "distinct-keys", more=PROBE).finds({"idempotency.distinct-keys": "pass"})
