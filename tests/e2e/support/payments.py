"""A correct little API for tests that watch what kontrak sends around an operation."""

import threading

from .server import Request, Response, reply

CONTRACT = """
limits: {settle: 2s, quiet: 50ms}
operations:
  pay:
    request:
      path: /payments
      json: {reference: "${ref}", amount: 100}
    cleanup: {method: DELETE, path: "/payments/${id}"}
"""
PROBE = '    effects: {path: "/count/${ref}", count: $.count}\n'
COUNTED = CONTRACT + PROBE


class Payments:
    def __init__(self, remembers_keys: bool = True) -> None:
        self.remembers_keys = remembers_keys
        self.lock = threading.Lock()
        self.keys: dict[tuple[str | None, str | None], tuple[object, str]] = {}
        self.owners: dict[str, str | None] = {}  # the Authorization that made each payment
        self.references: list[str] = []
        self.deleted: list[tuple[str, str | None]] = []

    def __call__(self, request: Request) -> Response:
        name = request.target.rpartition("/")[2]
        with self.lock:
            if request.method == "DELETE":
                self.deleted.append((name, request.headers["Authorization"]))
            elif request.target.startswith("/count/"):
                return reply({"count": self.references.count(name)})
            elif request.target == "/payments":
                return self.pay(request)
        return reply({})

    def pay(self, request: Request) -> Response:
        try:
            body = request.json()
        except ValueError:
            return reply({"error": "malformed"}, 400)
        tenant = request.headers["Authorization"]
        key = (tenant, request.headers["Idempotency-Key"])
        if key not in self.keys or not self.remembers_keys:
            payment = f"pay_{len(self.owners) + 1}"
            self.keys[key] = (body, payment)
            self.owners[payment] = tenant
            self.references.append(body["reference"])
        first_body, payment = self.keys[key]
        return reply({"id": payment}, 201) if body == first_body else reply({"error": "key_reused"}, 422)

    def assert_cleaned_up(self) -> None:
        assert self.owners, "nothing was made"
        assert sorted(self.deleted) == sorted(self.owners.items()), f"made {self.owners}, deleted {self.deleted}"
