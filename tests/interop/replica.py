"""One instance of an orders API. usage: replica.py PORT REDIS_PORT redis|process (where it keeps its keys)"""

import json
import sys
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import redis

database = redis.Redis(host="127.0.0.1", port=int(sys.argv[2]))
own_keys: dict[str, str] = {}


def claim(key: str, order: str) -> str:
    """Gives the order that has the key."""
    if sys.argv[3] == "process":
        return own_keys.setdefault(key, order)
    return (database.set(f"key:{key}", order, nx=True, get=True) or order.encode()).decode()


class Handler(BaseHTTPRequestHandler):
    def respond(self, status: int, value: object) -> None:
        body = json.dumps(value).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self) -> None:
        self.respond(200, {"count": int(database.get(self.path) or 0)})

    def do_POST(self) -> None:
        reference = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["reference"]
        fresh = uuid.uuid4().hex
        order = claim(self.headers["Idempotency-Key"], fresh)
        if order == fresh:
            database.incr(f"/count/{reference}")
        self.respond(201, {"id": order})


ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
