"""Correct ways to treat duplicates that differ from the demo's, and the faults that each must not excuse."""

import json

from support import Response, each, reply
from support.till import CHARGE, Till, audit, till

COPIES = ("replay", "concurrent", "lost-response")
REFUSES = "idempotency: {replay: 409}"
NO_KEY = "idempotency: {key: none}"
PUT = CHARGE.replace("path: /charges", 'method: PUT\n      path: "/charges/${ref}"')


def all_are(verdict, *checks):
    return {f"idempotency.{check}": verdict for check in checks}


def refuses_duplicates(self, request, record):
    return reply({"error": "duplicate"}, 409)


def by_reference(**stages):
    return till("ids by reference", key=lambda self, request: request.json()["ref"], **stages)


def test_a_duplicate_may_be_refused(bench):
    run = audit(bench, till(replay=refuses_duplicates), *COPIES, "faithful", top=REFUSES).finds(all_are("pass", *COPIES))
    assert run.check("idempotency.faithful")["reason"] == "not-applicable"


def test_where_duplicates_are_refused_only_one_may_succeed(bench):
    target = till("ids by reference", "overlaps", replay=refuses_duplicates, in_flight=Till.first)
    audit(bench, target, "concurrent", top=REFUSES).finds(all_are("fail", "concurrent"))


@each({"a PUT": (PUT, NO_KEY, {}), "a unique reference": (CHARGE, NO_KEY[:-1] + ", replay: 409}", {"replay": refuses_duplicates})})
def test_a_write_may_need_no_key(bench, case):
    operation, top, stages = case
    top += '\nhooks: {fail_next: {method: POST, path: "/fail/${ref}"}, restart: {method: POST, path: /restart}}'
    keys = set()
    target = by_reference(refuse_key=lambda self, request: keys.add(request.headers["Idempotency-Key"]), **stages)
    run = audit(bench, target, "*", operation=operation, top=top).exits(0)
    assert run.selected() == set(all_are("pass", *COPIES, "after-failure", "restart"))
    assert keys == {None}


def test_with_no_key_a_second_effect_still_fails(bench):
    audit(bench, by_reference(is_kept=lambda *_: False), "replay", operation=PUT, top=NO_KEY).finds(all_are("fail", "replay"))


@each({"digits": ("digits", str.isdigit), "alphanumeric": ("alphanumeric", str.isalnum)})
def test_keys_may_have_a_format(bench, case):
    name, fits = case

    def refuse_key(self, request):
        return None if fits(self.key(request)) and len(self.key(request)) <= 18 else reply({}, 400)

    checks = ("replay", "distinct-keys", "key-too-long")
    run = audit(bench, till(refuse_key=refuse_key), *checks, top=f"idempotency: {{format: {name}, max_length: 18}}")
    run.finds(all_are("pass", *checks))


@each({"replayed": (0, "warn"), "replayed and charged": (1, "fail")})
def test_a_preset_that_does_not_promise_to_refuse_a_changed_payload(bench, case):
    charges, verdict = case

    def mismatch(self, request, record):
        if charges:
            self.book(request)
        return record.response

    audit(bench, till(mismatch=mismatch), "mismatch", top="preset: ietf").finds(all_are(verdict, "mismatch"))


@each({"freed": (False, "pass"), "stored": (True, "fail")})
def test_a_failure_that_is_to_release_its_key(bench, case):
    is_stored, verdict = case

    def store(self, request, record):
        record.response = reply({}, 500)
        return record.response

    top = 'idempotency: {failures: released}\nhooks: {fail_next: {method: POST, path: "/fail/${ref}"}}'
    audit(bench, till(failure=store) if is_stored else Till(), "after-failure", top=top).finds(all_are(verdict, "after-failure"))


@each({"left out": (None, "Link", "pass"), "the same": ("first", "Link", "pass"),
       **{name: ("other", name, "warn") for name in ("Content-Disposition", "Content-Location", "Link")}})
def test_a_header_that_a_replay_has_must_be_the_first(bench, case):
    value, name, verdict = case

    def charge(self, request):
        return Response(201, json.dumps({"id": self.name(request)}).encode(), [(name, "first")])

    def replay(self, request, record):
        return Response(201, record.response.body, [(name, value)] if value else [])

    audit(bench, till(charge=charge, replay=replay), "faithful").finds(all_are(verdict, "faithful"))
