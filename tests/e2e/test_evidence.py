"""What a pass takes: a probe that can count, a last reading, a real race, and every broken case."""

import os
import subprocess
import time
from urllib.parse import parse_qsl, urlsplit

from support import each, reply
from support.till import CHARGE, PROBE, TOP, Till, audit, till
from support.timing import COMPANY_WAIT, Rendezvous

TRUST = "trust_responses: true"
REQUIRED = "idempotency: {required: true}"
BY_ID = 'effects: {path: "/count/${id}", count: $.count}'
COUNTER = "effects: {path: /count, count: $.count}"
LIST = "effects: {path: /count, items: \"$.rows[?@ == '${ref}']\"%s}"


def replay_charges(after=0.0):
    def replay(self, request, record):
        if record.uses == 2:
            self.book(request, after=after)
        return record.response
    return till(replay=replay)


def replay_check(bench, target, **contract):
    return audit(bench, target, "replay", **contract).check("idempotency.replay")


def test_no_probe_is_no_pass_and_the_report_gives_one_once(bench):
    run = audit(bench, replay_charges(), "replay", "lost-response", more="").exits(3)
    run.finds({"idempotency.replay": "inconclusive", "idempotency.lost-response": "inconclusive"})
    assert run.stdout.count("effects:") == 1 and "trust_responses" in run.stdout


def test_responses_prove_a_fault_with_no_probe(bench):
    assert replay_check(bench, till(is_kept=lambda *_: False), more="")["verdict"] == "fail"


def test_a_probe_by_id_does_not_clear_a_refusal(bench):
    run = audit(bench, Till(), "replay", "key-required", more=BY_ID, top=REQUIRED)
    run.finds({"idempotency.replay": "pass", "idempotency.key-required": "inconclusive"})


@each({"at the top": {"more": "", "top": TRUST}, "in the operation": {"more": TRUST}})
def test_trusted_responses_pass_and_claim_no_effect(bench, contract):
    run = audit(bench, Till(), "replay", **contract).exits(0)
    check = run.check("idempotency.replay")
    assert (check["verdict"], check["basis"]) == ("pass", "responses")
    assert "acted once" not in check["message"]


def test_trust_does_not_outweigh_a_probe(bench):
    assert replay_check(bench, replay_charges(), top=TRUST)["verdict"] == "fail"
    assert "basis" not in replay_check(bench, Till(), top=TRUST)


def test_a_probe_must_count_to_two(bench):
    exists = till(count=lambda self, request, ref: reply({"count": int(any(row[1] == ref for row in self.ledger))}))
    check = replay_check(bench, exists)
    assert check["verdict"] == "inconclusive" and "counts only one" in check["message"]


def test_a_unique_reference_need_not_count_to_two(bench):
    def first(self, request, record):
        is_taken = any(row[1] == request.json()["ref"] for row in self.ledger)
        return reply({}, 409) if is_taken else Till.first(self, request, record)

    assert replay_check(bench, till(first=first))["verdict"] == "pass"


@each({"by ref": PROBE, "a counter": COUNTER})
def test_a_late_effect_counts(bench, probe):
    assert replay_check(bench, replay_charges(after=0.6), more=probe)["verdict"] == "fail"


def test_a_drain_takes_the_place_of_the_wait(bench):
    """With no drain, the run would outlast the test's patience."""
    top = "limits: {settle: 10m, max_wait: 10m}\nhooks: {drain: {method: POST, path: /restart}}"
    assert replay_check(bench, Till(), top=top)["verdict"] == "pass"


def pages(link):
    """The newest two rows, and whatever `link` makes of the next page's offset."""
    def count(self, request, _):
        start = int(dict(parse_qsl(urlsplit(request.target).query)).get("from", len(self.ledger)))
        rows = [row[1] for row in self.ledger[max(start - 2, 0):start]]
        url = link(request, start - 2) if start > 2 else None
        return reply({"rows": rows, "next": url}, headers={"Link": f'</count>; rel="first", <{url}>; rel="next"'} if url else None)
    return till(count=count)


@each({"in the body": (", next: $.next", "pass"), "in Link": (", next: {header: Link}", "pass"), "not followed": ("", "inconclusive")})
def test_a_probe_with_pages(bench, case):
    following, verdict = case
    target = pages(lambda request, start: f"count?from={start}")
    run = audit(bench, target, "lost-response", more=LIST % following)
    run.finds({"idempotency.lost-response": verdict})


def test_a_page_at_another_origin_is_not_asked_for(bench):
    other = bench.serve()
    target = pages(lambda request, start: f"{other.url}/count?from={start}")
    audit(bench, target, "lost-response", more=LIST % ", next: $.next").finds({"idempotency.lost-response": "inconclusive"})
    assert not other.requests


def test_a_zero_from_a_probe_that_has_gone_blind_shows_nothing(bench):
    """The refused request charges, on a page that the probe does not read."""
    def refuse_key(self, request):
        if refusal := Till.refuse_key(self, request):
            self.__dict__.setdefault("page", len(self.ledger))
            self.book(request)
        return refusal

    def count(self, request, _):
        return reply({"rows": [row[1] for row in self.ledger[:self.__dict__.get("page")]]})

    run = audit(bench, till(refuse_key=refuse_key, count=count), "key-required", more=LIST % "", top=REQUIRED)
    run.finds({"idempotency.key-required": "inconclusive"})


def test_a_counter_that_moves_by_itself_proves_nothing(bench):
    def count(self, request, _):
        return reply({"count": len(self.ledger) + int(time.monotonic() / 0.7)})

    assert replay_check(bench, till(count=count), more=COUNTER)["verdict"] == "inconclusive"


@each({"both hold": (False, "pass"), "the second does not": (True, "fail")})
def test_each_probe_of_a_list_must_hold(bench, case):
    mails_again, verdict = case

    def count(self, request, ref):
        charges = sum(row[1] == ref for row in self.ledger)
        copies = sum(record.uses for record in list(self.records.values()) if record.fingerprint[0]["ref"] == ref)
        return reply({"count": copies if mails_again and "mails" in request.target else charges})

    probes = 'effects: [{path: "/count/${ref}", count: $.count}, {path: "/count/${ref}/mails", count: $.count}]'
    check = replay_check(bench, till(count=count), more=probes)
    assert check["verdict"] == verdict
    assert not mails_again or "effects[1]" in check["actual"] or "mails" in check["actual"], check["actual"]


def test_a_request_with_no_body_is_raced(bench):
    copies = Rendezvous()

    class Unlocked(Till):
        def __call__(self, request):
            if request.method == "GET":
                return super().__call__(request)
            ref, key = request.target.rpartition("/")[2], self.key(request)
            if key not in self.records:
                copies.meet(key)
                self.ledger.append((self.tenant(request), ref, key))
                self.records[key] = None
            return reply({"id": key}, 201)

    operation = 'operations:\n  charge:\n    request: {method: POST, path: "/charges/${ref}"}\n'
    audit(bench, Unlocked(), "concurrent", operation=operation).finds({"idempotency.concurrent": "fail"})


SLOW_RELEASE = """
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/syscall.h>
#include <unistd.h>

int setsockopt(int socket, int level, int name, const void *value, socklen_t size)
{
    if (level == IPPROTO_TCP && name == TCP_CORK && !*(const int *)value)
        usleep(10000);
    return syscall(SYS_setsockopt, socket, level, name, value, size);
}
"""


def test_copies_that_left_far_apart_were_no_race(bench):
    library = bench.folder / "slow.so"
    subprocess.run(["cc", "-shared", "-fPIC", "-o", library, bench.folder / bench.write("slow.c", SLOW_RELEASE)], check=True)
    env = {"LD_PRELOAD": str(library), "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"}
    contract = bench.contract(bench.serve(Till()).url, TOP, f"{CHARGE}    {PROBE}")
    check = bench.run(contract, "--only", "idempotency.concurrent", env=env).check("idempotency.concurrent")
    assert check["verdict"] == "inconclusive" and "apart" in check["message"], check["message"]


def test_every_broken_case_is_listed_by_a_name_that_stays(bench):
    target = till(fingerprint=lambda self, request: request.json()["lines"])
    check = audit(bench, target, "mismatch").check("idempotency.mismatch")
    assert sorted(finding["case"] for finding in check["findings"]) == [
        "another $.card.holder", "another $.card.save", "another $.cents", "another $.currency"]


def test_the_fix_fits_what_was_seen(bench):
    def first(self, request, record):
        if not record.contested.wait(COMPANY_WAIT):
            return Till.first(self, request, record)
        record.response = reply({"id": "ch_lost"}, 201)
        return record.response

    lost = audit(bench, till(first=first), "concurrent").check("idempotency.concurrent")
    doubled = audit(bench, till("overlaps", in_flight=Till.first), "concurrent").check("idempotency.concurrent")
    assert (lost["verdict"], lost["actual"], doubled["verdict"]) == ("fail", "0 effects", "fail")
    assert "atomic" in doubled["fix"] and "atomic" not in lost["fix"]
