"""The probes that kontrak init drafts from a document's lists."""

from support import each
from support.drafts import TEXT, document, draft, post


def thing(**properties):
    return {"type": "object", "properties": properties}


def page(name="data", item=thing(id=TEXT, reference=TEXT), **more):
    return thing(errors={"items": thing(reference=TEXT)}, **{name: {"type": "array", "items": item}}, **more)


def lister(schema, *parameters, headers=None, **more):
    response = {"content": {"application/json": {"schema": schema}}, "headers": headers or {}}
    return {"parameters": list(parameters), "responses": {"200": response}, **more}


def query(name, required=False, **schema):
    return {"name": name, "in": "query", "required": required, "schema": schema}


def drafted(bench, paths, example={"reference": "a", "shop_id": "s1"}):
    paths = {**paths, "/orders": {**paths.get("/orders", {}), "post": post(example=example)}}
    return draft(bench, document(paths), "--operation", "create_order")


ITEMS = "items: \"$.data[?@.reference == '${ref}']\""
SEARCH = {"content": {"application/json": {"schema": thing(shop_ids={"type": "array"}, limit={"maximum": 50})}}}


@each({
    "a filter": ({"/orders": {"get": lister(page(), query("filter[reference]"))}},
                 ['query: {"filter[reference]": "${ref}"}', ITEMS]),
    "a whole list": ({"/orders": {"get": lister(page("orders"))}}, [ITEMS.replace("data", "orders")]),
    "a cursor": ({"/orders": {"get": lister(page(next=TEXT), query("limit", maximum=250), query("order", enum=["asc", "desc"]))}},
                 ["query: {limit: 250, order: desc}", ITEMS]),
    "a next URL": ({"/orders": {"get": lister(page(next={**TEXT, "format": "uri"}), query("page"))}}, ["next: $.next", ITEMS]),
    "a Link": ({"/orders": {"get": lister(page(), query("page"), headers={"Link": {}})}}, ["next: {header: Link}", ITEMS]),
    "a required value": ({"/orders": {"get": lister(page(), query("shop_id", True))}}, ["query: {shop_id: s1}", ITEMS]),
    "a count": ({"/orders/count": {"get": lister(thing(count={}), query("reference"))}},
                ['query: {reference: "${ref}"}', "count: $.count"]),
    "a nested list": ({"/orders": {"get": lister(thing(cursor=page()))}}, [ITEMS.replace("data", "cursor.data")]),
    "a search by path": ({"/orders/search/{text}": {"get": lister(page())}}, ["path: /orders/search/${ref}", ITEMS]),
    "a search by POST": ({"/orders/search": {"post": lister(page(), requestBody=SEARCH)}},
                         ["limit: 50", "shop_ids: [s1]", ITEMS]),
})
def test_probe_is_enabled(bench, case):
    paths, lines = case
    probe = drafted(bench, paths).text.partition("\n    effects:")[2]
    assert [line for line in lines if line not in probe] == [], probe
    assert ("next:" in probe) == any("next:" in line for line in lines)


@each({
    "no list": {},
    "a list without the field": {"/orders": {"get": lister(page(item=thing(id=TEXT)))}},
    "an unknown value": {"/orders": {"get": lister(page(), query("region", True))}},
    "a count of other things": {"/users/count": {"get": lister(thing(count={}), query("reference"))}},
    "one resource": {"/orders": {"get": lister(page("lines", order_id=TEXT))}},
})
def test_probe_is_a_stub(bench, case):
    text = drafted(bench, case).text
    assert "\n    #effects: " in text and "\n    effects:" not in text


def test_probe_has_the_spelling_of_the_response(bench):
    paths = {"/orders": {"get": lister(page(item=thing(friendly_name=TEXT)), query("FriendlyName"))}}
    drafted(bench, paths, {"order": {"FriendlyName": "a"}}).has(
        'query: {FriendlyName: "${ref}"}', ITEMS.replace("reference", "friendly_name"))


def test_ref_goes_where_the_list_shows_it(bench):
    paths = {"/orders": {"get": lister(page(item=thing(note=TEXT)))}}
    made = drafted(bench, paths, {"reference": "a", "note": "b"}).has('json: {reference: "${ref}", note: "${ref}"}')
    assert ITEMS.replace("reference", "note") in made.text
