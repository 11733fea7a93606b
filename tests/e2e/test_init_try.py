"""kontrak init --curl --try, against lists that filter, page and mislead."""

import itertools
import threading
from urllib.parse import parse_qsl, unquote, urlsplit

from support import DROP, Response, each, reply
from support.drafts import loaded

TOKEN = "tk_9fQ2mX7vB4nL8sK1dR6w"


class Orders:
    """`listing` gets the orders and the query, and gives the response to a GET on the collection."""

    def __init__(self, listing, old=0, runs_again=False, is_unique=False):
        self.listing, self.runs_again, self.is_unique = listing, runs_again, is_unique
        self.orders = [{"id": f"old{i}", "orderRef": f"old{i}"} for i in range(old)]
        self.by_key, self.serial, self.lock = {}, itertools.count(), threading.Lock()

    def __call__(self, request):
        with self.lock:
            answer = self.route(request, urlsplit(request.target))
        answer.headers.append(("X-Request-Id", f"r{next(self.serial)}"))
        return answer

    def route(self, request, url):
        if request.headers["Authorization"] != f"Bearer {TOKEN}":
            return self.error(401)
        if request.method == "POST":
            return self.create(request)
        if url.path == "/orders":
            return self.listing(self.orders, dict(parse_qsl(url.query)))
        found = [order for order in self.orders if url.path == f"/orders/{order['id']}"]
        return reply({"order": found[0]}) if found else self.error(404)

    def create(self, request):
        try:
            order = {"id": f"o{len(self.orders)}", "orderRef": request.json()["order_ref"]}
        except ValueError:
            return self.error(400)
        key = request.headers["Idempotency-Key"]
        if key not in self.by_key and self.is_unique and any(order["orderRef"] == old["orderRef"] for old in self.orders):
            return self.error(409)
        if key not in self.by_key or self.runs_again:
            self.orders.append(order)
        return reply({"order": self.by_key.setdefault(key, order)}, 201)

    def error(self, status):
        return reply({"error": {"code": f"E{status}", "message": "No."}}, status)


def filtered(orders, query):
    return reply({"orders": [order for order in orders if query.get("order_ref") in (None, order["orderRef"])][:5]})


def whole(orders, query):
    return reply(orders)


def linked_in_the_body(orders, query):
    start = int(query.get("from", 0))
    return reply({"data": orders[start:start + 8], "next": f"/orders?from={start + 8}" if orders[start + 8:] else None})


def linked_in_a_header(orders, query):
    start, size = int(query.get("from", 0)), min(int(query.get("limit", 20)), 50)
    link = {"Link": f'<?from={start + size}&limit={size}>; rel="next"'} if orders[start + size:] else {}
    return reply(orders[start:start + size], headers=link)


def command(bench, server):
    return bench.write("request.txt", f"""curl {server.url}/orders -H 'Authorization: Bearer {TOKEN}' \\
        -H 'Idempotency-Key: k1' --json '{{"order_ref": "mine", "quantity": 2}}'""")


def tried(bench, script):
    server = bench.serve(script)
    run = bench.kontrak("init", "--curl", command(bench, server), "--try").exits(0)
    assert TOKEN not in run.stdout + run.stderr and server.url not in run.stdout
    return server, run, loaded(bench, run.stdout)


LISTS = {
    "a filter": (filtered, 30, 'query: {order_ref: "${ref}"}'),
    "pages": (linked_in_the_body, 20, "next: $.next"),
    "pages that are not full yet": (linked_in_a_header, 0, "next: {header: Link}"),
    "a whole list": (whole, 3, "$[?@.orderRef == '${ref}']"),
}


@each({f"{name}, {verdict}": (*case, verdict) for name, case in LISTS.items() for verdict in ("pass", "fail")})
def test_unedited_draft_gives_a_verdict(bench, case):
    listing, old, line, verdict = case
    server, _, made = tried(bench, Orders(listing, old, runs_again=verdict == "fail"))
    assert line in made.text.partition("\n    effects:")[2]
    run = bench.run("api.yaml", "--only", "idempotency.replay", env={"API_URL": server.url, "API_TOKEN": TOKEN})
    run.finds({"idempotency.replay": verdict})


def test_it_fills_in_what_it_saw_and_says_what_it_left(bench):
    orders = Orders(whole)
    server, run, made = tried(bench, orders)
    made.has("success: 201", "id: $.order.id", 'read: {path: "/orders/${id}"}', "request_id: {header: X-Request-Id}",
             "errors: {code: $.error.code, message: $.error.message}", '#cleanup: {method: DELETE, path: "/orders/${id}"}')
    plan, _, left = run.stderr.partition("Left on the target")
    assert server.url in plan and "POST /orders" in plan
    assert len(orders.orders) == left.count("a new order") == 3
    assert all(f"id {order['id']}, ref {order['orderRef']}" in left for order in orders.orders)
    assert [request.method for request in server.requests if request.method != "GET"] == ["POST"] * 4


def test_nothing_is_sent_without_the_flag(bench):
    server = bench.serve(Orders(whole))
    bench.kontrak("init", "--curl", command(bench, server)).exits(0)
    assert server.requests == []


def test_a_unique_ref_is_taken_as_it_is(bench):
    _, run, made = tried(bench, Orders(filtered, is_unique=True))
    assert "\n    effects:" in made.text and "would not make a second" in made.text and run.stderr.count("a new order") == 2


@each({
    "one for each ref": (lambda orders, query: reply(list({order["orderRef"]: order for order in orders}.values())), 0),
    "only the first match": (lambda orders, query: reply([o for o in orders if o["orderRef"] == query.get("order_ref")][:1]), 0),
    "a cursor": (lambda orders, query: reply({"data": orders, "has_more": False}), 0),
    "a page size": (lambda orders, query: reply(orders[:int(query.get("per_page", 20))]), 0),
    "a silent cut of the oldest": (lambda orders, query: reply(orders[::-1][:10]), 30),
    "a silent cut of the newest": (lambda orders, query: reply(orders[:10]), 30),
    "a throttled list": (lambda orders, query: reply({}, 429) if query else reply(orders), 0),
    "too many pages": (linked_in_the_body, 200),
    "no list": (lambda orders, query: reply({}, 405), 0),
})
def test_a_probe_that_could_miscount_is_a_stub(bench, case):
    server, run, made = tried(bench, Orders(*case))
    assert "\n    #effects: " in made.text and "\n    effects:" not in made.text and "No probe was proven" in run.stderr
    assert len(server.requests) <= 104


def test_another_origin_is_not_followed(bench):
    other = bench.serve(reply([]))
    _, _, made = tried(bench, Orders(lambda orders, query: reply({"data": orders, "next": f"{other.url}/orders"})))
    assert other.requests == [] and "\n    effects:" not in made.text


def test_a_refusal_ends_it_and_shows_no_secret(bench):
    server = bench.serve(Response(403, f"\x1b[2J no such token {TOKEN}".encode()))
    run = bench.kontrak("init", "--curl", command(bench, server), "--try").refuses("got a 403", "no such token", "Nothing was left")
    assert run.stdout == "" and len(server.requests) == 1 and TOKEN not in run.stderr and "\x1b" not in run.stderr


def test_a_write_with_no_response_may_have_been_left(bench):
    bench.kontrak("init", "--curl", command(bench, bench.serve(DROP)), "--try").refuses("no response", "perhaps a new order, ref ")


def test_a_phone_number_must_come_from_the_environment(bench):
    server = bench.serve(reply({"id": "m1"}, 201))
    name = bench.write("request.txt", f"curl {server.url}/messages -d to=%2B12025550123 -d body=Hello")
    bench.kontrak("init", "--curl", name, "--try").refuses("API_PHONE_TO")
    assert server.requests == []
    bench.kontrak("init", "--curl", name, "--try", env={"API_PHONE_TO": "+12025550199"}).exits(0)
    assert dict(parse_qsl(server.requests[0].body.decode()))["to"] == "+12025550199"


def test_a_token_in_the_path_is_sent_and_not_shown(bench):
    server = bench.serve(lambda request: reply({"description": f"no chat at {request.target}"}, 400))
    name = bench.write("request.txt", f"curl {server.url}/bot123456:ABC-DEF/sendMessage -d text=Hello")
    run = bench.kontrak("init", "--curl", name, "--try").refuses("no chat at /bot[redacted]")
    assert unquote(server.requests[0].target) == "/bot123456:ABC-DEF/sendMessage" and "ABC-DEF" not in run.stderr
