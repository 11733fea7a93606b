"""Credentials that run out are renewed, and that excuses no fault of the target's."""

import sys
import time

from support import Response, each, only, reply
from support.desk import LOGIN, TICKETS, Desk
from support.keys import jwt

FETCH = "import json, sys, urllib.request as u; print(json.load(u.urlopen(sys.argv[1]))['access_token'])"
KINDS = {
    "oauth2": 'auth: {oauth2: {token_url: "URL/token", client_id: a, client_secret: sec-5d1e77aa}}',
    "command": f'auth: {{command: [{sys.executable}, -c, "{FETCH}", "URL/token"]}}',
    "login": LOGIN,
}
WRITE = "send: {path: /tickets, headers: {Idempotency-Key: k-1}, json: {subject: a}}"
READ = "- {send: {path: /tickets/t0}, expect: {status: 200}}"


def serve(bench, desk, kind):
    desk.server = bench.serve(desk)
    return desk.server.url, KINDS[kind].replace("URL", desk.server.url)


def audit(bench, desk, kind, *checks, more=""):
    return bench.run(bench.contract(*serve(bench, desk, kind), TICKETS, more), *only(*checks), "--allow-exec")


def play(bench, desk, kind, *steps):
    url, auth = serve(bench, desk, kind)
    return bench.scenario(url, "\n".join(steps), "--allow-exec", top=auth)


class EndsOnce(Desk):
    """Ends all sessions just before the first request that `is_moment` picks."""

    has_ended = False

    def is_moment(self, request):
        return request.headers["Idempotency-Key"] in self.keys

    def before(self, request):
        if not self.has_ended and self.is_moment(request):
            self.has_ended = True
            self.live.clear()


@each({
    "oauth2": ("oauth2", Desk.refusal),
    "command": ("command", Desk.refusal),
    "login": ("login", Desk.refusal),
    "login, by a 403": ("login", reply({}, 403)),
    "login, by a redirect": ("login", Response(302, b"", [("Location", "/login?next=/")])),
})
def test_refused_request_is_sent_again_with_its_key(bench, case):
    desk = EndsOnce()
    kind, desk.refusal = case
    run = audit(bench, desk, kind, "idempotency.replay").finds({"idempotency.replay": "pass"})
    assert desk.has_ended and desk.logins == 2
    assert sum("ran out" in note for note in run.result["notes"]) == 1


def test_no_watcher_judges_the_refusal(bench):
    class HasNoIdForOldTokens(EndsOnce):
        def __call__(self, request):
            answer = super().__call__(request)
            if answer is self.refusal and self.credential(request) in self.issued:
                return answer
            return Response(answer.status, answer.body, [("X-Id", "r-1")])

    desk = HasNoIdForOldTokens()
    run = audit(bench, desk, "oauth2", "idempotency.replay", "trace.request-id", more="request_id: {header: X-Id}")
    run.finds({"idempotency.replay": "pass", "trace.request-id": "pass"})
    assert desk.has_ended


@each({"before it": 0, "in the middle": 2})
def test_race_that_meets_the_end_is_run_again(bench, admitted):
    class EndsInRace(EndsOnce):
        copies = 0

        def is_moment(self, request):
            self.copies += request.method == "POST"
            return self.copies > admitted

    desk = EndsInRace()
    race = f"- {{{WRITE}, repeat: 4, together: true, expect: {{status: 201}}}}"
    play(bench, desk, "oauth2", READ, race).finds({"own.check": "pass"})
    writes = [request for request in desk.server.requests if request.target == "/tickets"]
    assert desk.logins == 2 and len(desk.tickets) == 1
    assert [desk.credential(request) for request in writes[-4:]] == [desk.issued[-1]] * 4


class KeysPerSession(EndsOnce):
    def is_moment(self, request):
        return self.key_of(request) in self.keys

    def key_of(self, request):
        return self.credential(request) + super().key_of(request)


class RefusesDuplicates(Desk):
    def knows(self, request):
        return super().knows(request) and request.headers["Idempotency-Key"] not in self.keys


class RefusesOnce(Desk):
    has_refused = False

    def knows(self, request):
        if request.headers["Idempotency-Key"] in self.keys and not self.has_refused:
            self.has_refused = True
            return False
        return super().knows(request)


@each({f"{fault.__name__}, {kind}": (fault, kind)
       for fault in (KeysPerSession, RefusesDuplicates, RefusesOnce) for kind in ("oauth2", "login")})
def test_renewal_excuses_no_fault(bench, case):
    fault, kind = case
    audit(bench, fault(), kind, "idempotency.replay").finds({"idempotency.replay": "fail"})


@each({"always": RefusesDuplicates, "once": RefusesOnce})
def test_renewal_excuses_no_refusal_in_a_race(bench, fault):
    race = f"- {{{WRITE}, repeat: 4, together: true, expect: {{status: 201}}}}"
    play(bench, fault(), "oauth2", READ, race).finds({"own.check": "fail"})


def test_altered_token_that_had_run_out_proves_nothing(bench):
    class ComparesTheStart(EndsOnce):
        def is_moment(self, request):
            return self.knows(request) and self.credential(request) not in self.live

        def knows(self, request):
            return any(token[:18] == self.credential(request)[:18] for token in self.live)

    desk = ComparesTheStart()
    audit(bench, desk, "oauth2", "auth.required").finds({"auth.required": "fail"})
    assert desk.has_ended


def test_credentials_that_never_worked_are_not_renewed(bench):
    desk = Desk()
    desk.knows = lambda request: False
    play(bench, desk, "oauth2", READ).finds({"own.check": "fail"})
    assert desk.server.targets() == ["/token", "/tickets/t0"]


def test_step_that_expects_the_refusal_gets_it(bench):
    desk = EndsOnce()
    desk.is_moment = lambda request: request.target == "/after-logout"
    refused = "- {send: {path: /after-logout}, expect: {outcome: unauthenticated}}"
    play(bench, desk, "login", READ, refused, READ).finds({"own.check": "pass"})
    assert desk.server.targets().count("/after-logout") == 1 and desk.logins == 2


def test_printed_jwt_is_renewed_before_its_exp(bench):
    class IssuesJwt(Desk):
        def issue(self):
            self.issued.append(jwt(n=self.logins, exp=time.time() + (4 if self.logins == 1 else 600)))
            return self.issued[-1]

    desk = IssuesJwt()
    play(bench, desk, "command", READ, "- wait: 3s", READ).finds({"own.check": "pass"})
    assert [desk.credential(request) for request in desk.server.requests if request.target != "/token"] == desk.issued


@each({"named": (401, 1), "not named": (201, 2)})
def test_a_401_that_a_race_expects_is_judged_and_renews_nothing(bench, case):
    class EndsAtTheWrite(EndsOnce):
        def is_moment(self, request):
            return request.method == "POST"

    status, logins = case
    desk = EndsAtTheWrite()
    race = f"- {{race: [{{{WRITE}}}, {{{WRITE}}}], expect: {{status: {status}}}}}"
    play(bench, desk, "oauth2", READ, race).finds({"own.check": "pass"})
    assert desk.logins == logins
