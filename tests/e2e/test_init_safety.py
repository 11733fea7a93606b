"""A draft names nobody's address, moves little money, and stays on the test side."""

import json

from support import each
from support.drafts import TEXT, document, draft, post, returning

FLAG, WHOLE = {"type": "boolean"}, {"type": "integer"}
CALLBACK, PHONE = "${callback_url}", "${env.API_PHONE}"


def fields(*required, **properties):
    return {"type": "object", "required": list(required), "properties": properties}


def drafted(bench, operation, path="/things"):
    return draft(bench, document({path: {"post": operation}}))


def sent_body(bench, operation, path="/things"):
    made = drafted(bench, operation, path)
    assert "does not fit" not in made.text, made.text
    return made.send()[0].json()


def test_addresses_in_an_example(bench):
    kept = {"event": "invoice.paid", "file": "report.pdf", "at": "2030-01-31T09:30:00+02:00", "version": "1.2.3.4",
            "package": "left-pad@1.2.3", "from": "2030-01-31", "card": "4111111111111111", "app": "my-app://"}
    pairs = {
        "return_url": ("https://me:pw@shop.acme.com:8443/done?a=1", "https://example.invalid/done?a=1"),
        "next": ("/go?to=https%3A%2F%2Facme.shop%2Fx", "/go?to=https%3A%2F%2Fexample.invalid%2Fx"),
        "cc": (["Ann <ann@acme.shop>", "bo.co@acme.co.id"], ["Ann <ann@example.invalid>", "bo.co@example.invalid"]),
        "smtp": ({"host": "mail.acme.shop:587"}, {"host": "example.invalid:587"}),
        "hint": ("See acme.com or ftp://10.0.0.1/a.", "See example.invalid or ftp://example.invalid/a."),
        "client_ip": ("8.8.8.8", "192.0.2.1"),
        "roles": ({"ann@acme.shop": "admin"}, {"ann@example.invalid": "admin"}),
        "contact": ({"phone": {"country_code": "44", "number": "7700900123"}}, {"phone": {"country_code": "44", "number": "value"}}),
        "to": ("whatsapp:+14155552671", "whatsapp:value"),
        "footer": ("${x}: call (415) 555-2671", "${x}: call value"),
        "msisdn": (628123456789, "value"),
    }
    example = {"reference": "r", **kept, **{name: old for name, (old, _) in pairs.items()}}
    body = sent_body(bench, post(example=example))
    del body["reference"]
    assert body == {**kept, **{name: new for name, (_, new) in pairs.items()}}


@each({
    "by its name": ("/things", post(example={"notifyUrl": "https://acme.shop/a"})),
    "by its parent": ("/things", post(example={"webhooks": [{"url": "https://acme.shop/a"}]})),
    "by its path": ("/webhooks", post(example={"target": "https://acme.shop/a"})),
    "by its value": ("/things", post(example={"url": "https://acme.shop/hooks/1"})),
    "by a default": ("/things", post(fields("callback", callback={**TEXT, "example": "http://acme.shop"}))),
    "by its schema": ("/things", post(fields("webhook_url", webhook_url=TEXT))),
    "by callbacks": ("/things", post(example={"sink": "https://acme.shop/a"}, callbacks={"done": {"{$request.body#/sink}": {}}})),
    "in a header": ("/things", post(parameters=[{"name": "X-Callback-Url", "in": "header", "required": True, "example": "https://acme.shop"}])),
})
def test_callback_comes_to_kontrak(bench, case):
    made = drafted(bench, case[1], case[0])
    assert CALLBACK in made.text and "acme" not in made.text
    sent = made.send()[0]
    assert "http://127.0.0.1:" in sent.body.decode() + sent.headers.get("X-Callback-Url", "")


@each({
    "enum": {"enum": ["https://acme.shop/a"]},
    "const": {"const": "ops@acme.shop"},
    "pattern": {**TEXT, "pattern": r"^https://api\.acme\.shop/[a-z]+$"},
})
def test_schema_that_insists_on_an_address(bench, case):
    assert "acme" not in json.dumps(drafted(bench, post(fields("link", link=case))).send()[0].json())
    assert "link" not in sent_body(bench, post(fields(link=case, name=TEXT)))


def test_addresses_in_parameters(bench):
    made = drafted(bench, post(parameters=[
        {"name": "Origin", "in": "header", "required": True, "schema": {**TEXT, "default": "https://acme.shop"}},
        {"name": "phone", "in": "query", "required": True, "schema": {"enum": ["+14155552671"]}}]))
    sent = made.send()[0]
    assert (sent.headers["Origin"], sent.target) == ("https://example.invalid", "/things?phone=value")
    assert made.variables == ["API_URL", "API_PHONE"]


def test_phone_from_the_environment_is_taken_to_fit(bench):
    made = drafted(bench, post(fields("phone", "name", phone={**TEXT, "pattern": r"^\+\d{8,15}$"}, name=TEXT)))
    assert PHONE in made.text and "${ref}" in made.text and "\n    request_schema: " in made.text


def test_whom_to_call_is_never_made_up(bench):
    made = drafted(bench, post(fields("To", To={**TEXT, "description": "The phone number or SIP address to call."})))
    assert made.variables == ["API_URL", "API_PHONE_TO"]


MONEY = fields("currency", "value", currency={"const": "EUR"}, value={**TEXT, "pattern": r"^\d+\.\d\d$"})


@each({
    "large": (post(example={"amount": 250000, "fee_amount": 0}), {"amount": 1, "fee_amount": 0}),
    "optional": (post(fields("to", to=WHOLE, amount={**WHOLE, "description": "In cents."})), {"to": 1, "amount": 100}),
    "an object": (post(fields(amount=MONEY), {}), {"amount": {"currency": "EUR", "value": "1.00"}}),
    "a minimum": (post(fields(amount={**WHOLE, "minimum": 45, "multipleOf": 10}), {"amount": 9000}), {"amount": 50}),
    "a batch": (post(example={"items": [{"amount": "900.50"}, {"amount": 0}]}), {"items": [{"amount": "1.00"}, {"amount": 1}]}),
    "everything": (post(fields(amount=WHOLE), {"full_balance": True}), {"full_balance": False, "amount": 1}),
})
def test_payout_has_a_small_amount(bench, case):
    assert sent_body(bench, case[0], "/payouts") == case[1]


@each({
    "no body": ("/refunds", post()),
    "no amount": ("/transfers", post(fields(currency=TEXT))),
    "only a fee": ("/v1/withdrawals", post(fields(fee=fields(amount=WHOLE)))),
    "only all": ("/payouts", post(fields(amount={"enum": ["all"]}))),
    "by its summary": ("/settlements", post(summary="Pay out the balance")),
})
def test_payout_with_no_amount_is_only_listed(bench, case):
    path, operation = case[0], {**case[1], "operationId": "risky"}
    made = draft(bench, document({path: {"post": operation}, "/transfer_recipients": {"post": post()}}))
    assert (made.operations, made.others) == (["create_transfer_recipient"], ["risky"])
    assert "no way to name a small amount" in made.text
    assert "whole balance" in draft(bench, None, "--operation", "risky").text
    bench.write("alone.json", json.dumps(document({path: {"post": operation}})))
    bench.kontrak("init", "--openapi", "alone.json").refuses("--operation risky")


def test_setup_makes_no_payout_without_an_amount(bench):
    payout = returning(post(), fields(id=TEXT))
    made = draft(bench, document({"/payouts": {"post": payout}, "/payouts/{id}/notes": {"post": post()}}))
    assert made.operations == ["create_note"] and "setup:" not in made.text


def test_flags_are_on_the_test_side(bench):
    schema = fields(testmode=FLAG, is_live={**FLAG, "readOnly": True}, environment={"enum": ["LIVE", "SANDBOX"]})
    example = {"livemode": True, "options": [{"sandbox": "no", "isTest": 0}], "mode": "payment", "time_to_live": 1}
    parameters = [{"name": "X-Sandbox", "in": "header", "schema": FLAG}, {"name": "live", "in": "query", "example": True},
                  {"name": "mode", "in": "query", "schema": TEXT}]
    sent = drafted(bench, post(schema, example, parameters=parameters)).send()[0]
    assert sent.json() == {**example, "livemode": False, "options": [{"sandbox": "yes", "isTest": 1}], "testmode": True,
                           "environment": "SANDBOX"}
    assert (sent.headers["X-Sandbox"], sent.target) == ("true", "/things?live=false")
