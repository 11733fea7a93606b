"""The orders API of tutorial.md. It has a bug on purpose. Usage: python3 orders.py PORT"""

import json
import sys
import time
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

Json = dict[str, object]
Response = tuple[int, Json]

TOKEN = "tutorial-4f9c2a71"
orders: list[Json] = []
keys: dict[str, Json] = {}


def error(status: int, code: str) -> Response:
    return status, {"error": {"code": code}}


def create_order(key: str, wanted: Json) -> Response:
    order = {**wanted, "id": str(uuid.uuid4())}
    if key not in keys:
        time.sleep(0.1)  # stands for charging a card
        orders.append(order)
    first = keys.setdefault(key, order)
    if first != {**wanted, "id": first["id"]}:
        return error(422, "key_reused")
    return (201, first) if first in orders else error(409, "in_flight")


def find_order(order_id: str) -> Response:
    found = [order for order in orders if order["id"] == order_id]
    return (200, found[0]) if found else error(404, "not_found")


class Handler(BaseHTTPRequestHandler):
    def route(self, body: bytes) -> Response:
        url = urlsplit(self.path)
        if self.headers["Authorization"] != f"Bearer {TOKEN}":
            return error(401, "unauthenticated")
        if (self.command, url.path) == ("POST", "/orders"):
            wanted = json.loads(body)
            if not isinstance(wanted, dict):
                return error(400, "malformed")
            return create_order(self.headers["Idempotency-Key"] or str(uuid.uuid4()), wanted)
        if (self.command, url.path) == ("GET", "/orders"):
            references = parse_qs(url.query).get("reference", [])
            return 200, {"orders": [order for order in orders if order.get("reference") in references]}
        if self.command == "GET" and url.path.startswith("/orders/"):
            return find_order(url.path.removeprefix("/orders/"))
        return error(404, "not_found")

    def answer(self) -> None:
        try:
            status, value = self.route(self.rfile.read(int(self.headers["Content-Length"] or 0)))
        except ValueError:
            status, value = error(400, "malformed")
        body = json.dumps(value).encode()
        try:
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)
        except ConnectionError:
            pass  # one check hangs up before the response

    do_GET = do_POST = answer


class Server(ThreadingHTTPServer):
    request_queue_size = 128  # a race opens all its connections at once


if __name__ == "__main__":
    server = Server(("127.0.0.1", int(sys.argv[1])), Handler)
    print(f"Serving http://127.0.0.1:{server.server_port}", flush=True)
    server.serve_forever()
