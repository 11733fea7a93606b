"""A ticket desk whose tokens and sessions a test can end at will."""

import secrets
import threading
from http.cookies import SimpleCookie
from typing import Any
from urllib.parse import parse_qsl

from .server import Request, Response, reply

PASSWORD = "pw-north-61c0de"
FORM = '<form><input name="nonce" value="NONCE"><input type="password" name="word"></form>'
LOGIN = f"""
auth:
  login:
    steps:
      - {{path: /login, capture: {{nonce: {{regex: 'value="([^"]+)"'}}}}}}
      - path: /login
        form: {{user: north, word: {PASSWORD}, nonce: "${{nonce}}"}}
        capture: {{csrf: {{cookie: csrf}}}}
    headers: {{X-CSRF: "${{csrf}}", X-Requested-With: XMLHttpRequest}}
"""
TICKETS = """
limits: {settle: 500ms, quiet: 50ms, duplicates: 4}
operations:
  open:
    request: {path: /tickets, json: {subject: "${ref}"}}
    read: {path: "/tickets/${id}"}
    effects: {path: "/count/${ref}", count: $.count}
"""


def cookies_of(request: Request) -> dict[str, str]:
    return {name: morsel.value for name, morsel in SimpleCookie(request.headers["Cookie"] or "").items()}


class Desk:
    """Correct as it stands. A subclass gives it a fault, or ends its sessions at some moment."""

    refusal = reply({"error": "who"}, 401)

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.live: set[str] = set()
        self.issued: list[str] = []  # every secret that it has handed out
        self.logins = 0
        self.keys: dict[str, Any] = {}
        self.tickets: dict[str, Any] = {}

    def __call__(self, request: Request) -> Response:
        with self.lock:
            if request.target == "/token":
                return reply({"access_token": self.start_session()})
            if request.target.startswith("/login"):
                return self.log_in(request) if request.method == "POST" else self.show_form()
            self.before(request)
            return self.serve(request) if self.knows(request) else self.refusal

    def issue(self) -> str:
        self.issued.append(secrets.token_hex(12))
        return self.issued[-1]

    def start_session(self) -> str:
        self.logins += 1
        self.live.add(self.issue())
        return self.issued[-1]

    def show_form(self) -> Response:
        nonce = self.issue()
        return Response(200, FORM.replace("NONCE", nonce).encode(), [("Set-Cookie", f"visit={nonce[::-1]}")])

    def log_in(self, request: Request) -> Response:
        form = dict(parse_qsl(request.body.decode()))
        if form["word"] != PASSWORD or form["nonce"][::-1] != cookies_of(request).get("visit"):
            return self.refuse_login()
        cookies = ["visit=; Max-Age=0", f"pass_id={self.start_session()}; HttpOnly", f"csrf={self.issue()}",
                   "lang=en_GB.utf8", "survey=aBcDeFgHiJkLmNoPqR"]
        return Response(303, b"", [("Location", "/tickets"), *(("Set-Cookie", cookie) for cookie in cookies)])

    def refuse_login(self) -> Response:
        return reply({"error": "wrong"}, 401)

    def before(self, request: Request) -> None:
        pass

    def credential(self, request: Request) -> str:
        return cookies_of(request).get("pass_id") or (request.headers["Authorization"] or "").removeprefix("Bearer ")

    def knows(self, request: Request) -> bool:
        return self.credential(request) in self.live

    def serve(self, request: Request) -> Response:
        kind, _, name = request.target[1:].partition("/")
        if kind == "count":
            return reply({"count": sum(ticket["subject"] == name for ticket in self.tickets.values())})
        if request.method == "GET":
            return reply(self.tickets.get(name, {}))
        if request.headers["X-CSRF"] != cookies_of(request).get("csrf"):
            return reply({"error": "csrf"}, 403)
        if not request.body.endswith(b"}"):
            return reply({"error": "malformed"}, 400)
        key = self.key_of(request)
        if key not in self.keys:
            name = f"t{len(self.tickets)}"
            self.keys[key] = self.tickets[name] = {"id": name, "subject": request.json().get("subject")}
        return reply(self.keys[key], 201)

    def key_of(self, request: Request) -> str:
        return request.headers["Idempotency-Key"] or secrets.token_hex()
