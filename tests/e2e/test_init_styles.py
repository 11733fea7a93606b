"""Drafts of documents as frameworks and people write them, and of vendors' own."""

import os
import re
from pathlib import Path

from support import Skip, each
from support.drafts import TEXT, document, draft, post, returning

MISFIT = "does not fit its schema"
KEY = {"name": "Idempotency-Key", "in": "header", "schema": TEXT}

FASTAPI = """
openapi: 3.1.0
info: {title: FastAPI, version: 0.1.0}
paths:
  /token:
    post: {operationId: login_token_post, summary: Login, responses: {200: {description: OK}}}
  /items/:
    post:
      operationId: create_item_items__post
      security: [{OAuth2PasswordBearer: []}]
      parameters: [{name: idempotency-key, in: header, required: true, schema: {type: string}}]
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Item"}}}}
      responses:
        201: {content: {application/json: {schema: {}}}}
        422: {content: {application/json: {schema: {$ref: "#/components/schemas/Invalid"}}}}
  /items/{item_id}:
    get: {responses: {200: {content: {application/json: {schema: {}}}}}}
components:
  securitySchemes:
    OAuth2PasswordBearer: {type: oauth2, flows: {password: {tokenUrl: token, scopes: {}}}}
  schemas:
    Item:
      type: object
      required: [name, price, note]
      properties:
        name: {type: string}
        price: {type: number, exclusiveMinimum: 0, maximum: 100}
        note: {anyOf: [{type: "null"}, {type: string, maxLength: 5}]}
    Invalid:
      properties:
        detail: {type: array, items: {properties: {msg: {type: string}, type: {type: string}}}}
"""

SPRING = """
openapi: 3.0.1
info: {title: OpenAPI definition, version: v0}
servers: [{url: "http://localhost:8080/shop/", description: Generated server url}]
paths:
  /api/customers/{id}/orders:
    parameters: [{name: X-Tenant, in: header, required: true, schema: {type: string}}]
    post:
      operationId: createOrder
      parameters: [{name: version, in: query, required: true, schema: {type: integer, default: 2}}]
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/OrderDto"}}}}
      responses: {200: {content: {"*/*": {schema: {$ref: "#/components/schemas/OrderDto"}}}}}
  /api/orders/{orderId}:
    get: {responses: {200: {content: {"*/*": {schema: {$ref: "#/components/schemas/OrderDto"}}}}}}
    delete: {responses: {200: {description: OK}}}
components:
  schemas:
    OrderDto:
      type: object
      properties:
        id: {type: integer, format: int64}
        description: {type: string}
        quantity: {type: integer, minimum: 1, exclusiveMinimum: true}
        parent: {$ref: "#/components/schemas/OrderDto"}
"""

NEST = """
openapi: 3.0.0
info: {title: Cats, version: "1.0"}
servers: []
paths:
  /users:
    post:
      operationId: UsersController_create
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/CreateUserDto"}}}}
      responses: {201: {description: ""}}
  /auth/login:
    post: {operationId: AuthController_login, responses: {201: {description: ""}}}
components:
  securitySchemes: {bearer: {type: http, scheme: bearer, bearerFormat: JWT}}
  schemas:
    CreateUserDto:
      type: object
      required: [email, username, role]
      properties:
        email: {type: string, example: ada@example.com}
        username: {type: string, example: ada}
        role: {type: string, enum: [admin, member], default: member}
"""

BY_HAND = """
openapi: 3.0.3
info: {title: Bank, version: 1}
servers:
  - {url: "https://api.example.com/live/v2"}
  - {url: "https://{host}.example.com/{version}", description: Sandbox, variables: {host: {default: try}, version: {default: v2}}}
security: [{client: [write], key: []}]
paths:
  /transfers:
    post:
      requestBody:
        content:
          application/x-www-form-urlencoded:
            schema: {$ref: "#/components/schemas/Transfer"}
            examples:
              wrong: {value: {idempotency_key: k, amount: none}}
              right: {value: {id: t1, idempotency_key: k, amount: 500, reference: TR-1}}
      responses:
        201:
          headers: {X-Correlation-ID: {schema: {type: string}}}
          content: {application/json: {example: {data: {transfer_id: t1, state: new}}}}
        4XX:
          content: {application/problem+json: {schema: {required: [title], properties: {title: {}, code: {}}}}}
components:
  securitySchemes:
    client: {type: oauth2, flows: {clientCredentials: {tokenUrl: "https://login.example.com/token", scopes: {}}}}
    key: {type: apiKey, in: header, name: X-Partner}
  schemas:
    Transfer:
      required: [id, idempotency_key, amount]
      properties:
        id: {type: string, readOnly: true}
        idempotency_key: {type: string, maxLength: 45}
        amount: {type: integer, multipleOf: 100}
        reference: {type: string, pattern: "^TR-[A-Za-z0-9]+$"}
"""


def test_fastapi(bench):
    made = draft(bench, FASTAPI, name="spec.yaml")
    assert (made.operations, made.others) == (["create_item"], ["login"])
    made.has('auth: {bearer: "${env.API_TOKEN}"}', 'json: {name: "${ref}", price: 10, note: examp}', "vary: {$.price: 11}",
             'read: {path: "/items/${id}"}', "required: true", "missing: [400, 422]", "malformed: [400, 422]")
    assert not re.search(r"^  (code|schema):", made.text, re.MULTILINE), "its 401 and 404 have another shape"


def test_spring(bench):
    made = draft(bench, SPRING, name="spec.yaml")
    assert made.variables == ["API_URL", "API_PATH_CUSTOMER_ID", "API_HEADER_X_TENANT"]
    made.has("idempotency: false", 'read: {path: "/api/orders/${id}"}', 'cleanup: {method: DELETE, path: "/api/orders/${id}"}')
    sent = made.send()[0]
    assert (sent.target, sent.headers["X-Tenant"]) == ("/shop/api/customers/value/orders?version=2", "value")
    assert re.fullmatch("[A-Za-z0-9]{20}", sent.json()["description"])
    assert sent.json()["quantity"] == 2 and "id" not in sent.json()


def test_nest(bench):
    made = draft(bench, NEST, name="spec.yaml")
    assert made.operations == ["users_controller_create"] and made.variables == ["API_URL", "API_TOKEN"]
    made.has("email: ${ref}@example.invalid", "username: ${ref}", "role: member", "success: 201")


def test_written_by_hand(bench):
    made = draft(bench, BY_HAND, name="spec.yaml")
    made.has("base_url: ${env.API_URL}/v2", "token_url: ${env.API_TOKEN_URL}", "scope: write",
             'headers: {X-Partner: "${env.API_KEY}"}', 'secrets: ["${env.API_KEY}"]', 
             "idempotency: {key: $.idempotency_key, required: true, max_length: 45}",
             "form:", "reference: TR-${ref}", "idempotency_key: ${key}", "vary: {$.amount: 200}", "id: $.data.transfer_id",
             "state: $.data.state", "request_id: {header: X-Correlation-ID}", "message: $.title", "#code: $.code",
             'request_schema: spec.yaml#/components/schemas/Transfer')
    assert "t1" not in made.text
    assert not [line for line in made.text.splitlines() if "example.com" in line and not line.startswith("#")]


def ref(name):
    return {"$ref": f"#/components/schemas/{name}"}


def required(**properties):
    return {"type": "object", "required": list(properties), "properties": properties}


SCHEMAS = {
    "Node": required(children={"type": "array", "items": ref("Node")}, next={"anyOf": [ref("Node"), {"type": "null"}]}),
    "Card": required(kind=TEXT, number={"type": "string", "pattern": r"^\d{13,19}$"}),
    "Wide": required(**{f"p{i}": ref("Wide") for i in range(30)}),
}


@each({
    "formats": required(**{name: {"type": "string", "format": name}
                           for name in "date-time date time duration uuid email uri ipv4 ipv6".split()}),
    "bounds": required(a={"type": "integer", "exclusiveMinimum": 7, "multipleOf": 7}, b={"maximum": -3},
                       c={"exclusiveMinimum": 0, "exclusiveMaximum": 1}, d={"type": "string", "minLength": 40},
                       e={"type": "integer", "minimum": 10**30 + 1}),
    "patterns": required(**{f"p{i}": {"type": "string", "pattern": pattern, "minLength": 6} for i, pattern in enumerate(
        [r"^[A-Z]{2}\d{2}[A-Z0-9]{4,30}$", r"^(?:ab|cd)+-\p{Lu}$", r"^(?!x)[^a-z0-9]*$", r"^\+?[1-9]\d{1,14}$", "z"])}),
    "lists": {"type": "array", "minItems": 3, "uniqueItems": True, "items": required(n={"type": "integer"})},
    "wrong hints": required(a={"type": "integer", "example": "x", "default": None}, b={"enum": [1, "x"], "type": "string"}),
    "allOf": {"allOf": [required(a={"type": "integer"}), {"properties": {"a": {"minimum": 5}}}, required(b={"const": None})]},
    "oneOf": {"properties": {"a": TEXT, "b": TEXT}, "oneOf": [{"required": ["a"], "not": {}}, {"required": ["b"]}]},
    "recursion": ref("Node"),
    "a map": {"type": "object", "minProperties": 2, "additionalProperties": {"type": "integer"}},
    "a short reference": required(reference={"type": "string", "maxLength": 8}, name={"type": "string", "pattern": "^[a-z]+$"}),
})
def test_body_is_made_to_fit(bench, case):
    made = draft(bench, document({"/things": {"post": post(case)}}, schemas=SCHEMAS))
    assert MISFIT not in made.text and "\n    request_schema: " in made.text, made.text


@each({"contradiction": required(a={"type": "integer", "minimum": 2, "maximum": 1}), "endless": ref("Wide"),
       "huge": required(a={"type": "array", "minItems": 10**9, "items": {"type": "string", "minLength": 10**9}})})
def test_body_that_cannot_fit_says_so(bench, case):
    made = draft(bench, document({"/things": {"post": post(case)}}, schemas=SCHEMAS))
    assert MISFIT in made.text and "\n    #request_schema: " in made.text


def test_discriminator_names_the_branch(bench):
    schema = {"oneOf": [ref("Card")], "discriminator": {"propertyName": "kind", "mapping": {"card": ref("Card")["$ref"]}}}
    assert draft(bench, document({"/things": {"post": post(schema)}}, schemas=SCHEMAS)).send()[0].json()["kind"] == "card"


def test_setup_makes_each_parent_once(bench):
    def maker(**more):
        operation = post(required(name=TEXT, **more), parameters=[{**KEY, "in": "query"}])
        return {"post": returning(operation, required(id=TEXT))}

    paths = {"/teams": maker(), "/teams/{team}/boards": maker(), "/teams/{t}/boards/{b}/cards": maker(team_id=TEXT)}
    made = draft(bench, document(paths), "--operation", "create_card").has("key: {query: Idempotency-Key}")
    team, board, card = made.send()[:3]
    assert [sent.target.partition("?Idempotency-Key=")[::2][0] for sent in (team, board, card)] == [
        "/teams", "/teams/made-1/boards", "/teams/made-1/boards/made-1/cards"]
    assert all("?Idempotency-Key=" in sent.target for sent in (team, board, card)) and card.json()["team_id"] == "made-1"


def test_put_names_its_resource_by_ref(bench):
    spec = document({"/buckets/{name}": {"put": post(), "delete": post(status="204")}})
    draft(bench, spec).has('request: {method: PUT, path: "/buckets/${ref}"}', 'cleanup: {method: DELETE, path: "/buckets/${ref}"}')


def test_a_fixed_id_is_not_cleaned_up(bench):
    spec = document({"/pets": {"post": post(example={"id": 10})}, "/pets/{id}": {"delete": post(status="204")}})
    draft(bench, spec).has('#cleanup: {method: DELETE, path: "/pets/${id}"}')


@each({
    "basic": ({"type": "http", "scheme": "Basic"}, 'basic: {user: "${env.API_USER}", password: "${env.API_PASSWORD}"}'),
    "header": ({"type": "apiKey", "in": "header", "name": "X-Key"}, 'header: {X-Key: "${env.API_KEY}"}'),
    "cookie": ({"type": "apiKey", "in": "cookie", "name": "sid"}, 'header: {Cookie: "sid=${env.API_KEY}"}'),
    "other": ({"type": "mutualTLS"}, '#auth: {bearer: "${env.API_TOKEN}"}'),
})
def test_security_scheme(bench, case):
    scheme, line = case
    draft(bench, document({"/things": {"post": post(security=[{"main": []}])}}, securitySchemes={"main": scheme})).has(line)


@each({
    "paypal": ("https://gateway.example.com", [{**KEY, "name": "PayPal-Request-Id"}], ["paypal"]),
    "adyen": ("https://pal-test.adyen.com/v68", [KEY], ["adyen"]),
    "stripe": ("https://api.stripe.com/", [], ["stripe"]),
    "open-banking": ("/", [{**KEY, "name": name} for name in ("x-idempotency-key", "x-fapi-interaction-id")], ["open-banking"]),
    "a lookalike": ("https://notadyen.com/adyen.com", [KEY], []),
})
def test_preset(bench, case):
    url, parameters, presets = case
    made = draft(bench, {**document({"/things": {"post": post(parameters=parameters)}}), "servers": [{"url": url}]})
    assert re.findall("^preset: (.*)", made.text, re.MULTILINE) == presets and "idempotency: false" not in made.text


def test_large_document_enables_the_best_few(bench):
    paths = {f"/kind{i}s": {"post": post()} for i in range(20)}
    paths["/payments"] = {"post": post(operationId="payments.create", parameters=[KEY])}
    made = draft(bench, document(paths))
    assert made.operations[0] == "payments_create" and (len(made.operations), len(made.others)) == (4, 17)
    picked = draft(bench, None, "--operation", "create_kind19", "--operation", "payments.create", "--operation", "create_kind19")
    assert picked.operations == ["create_kind19", "payments_create"]


def test_real_documents(bench):
    """OPENAPI_SUITE names a folder whose openapi*/ folders hold them. In openapi/ itself, every body must fit."""
    if not os.environ.get("OPENAPI_SUITE"):
        raise Skip("OPENAPI_SUITE is not set")
    suite = Path(os.environ["OPENAPI_SUITE"]).resolve()
    drafted = probes = 0
    for file in sorted([*suite.glob("openapi*/*.json"), *suite.glob("openapi*/*.yaml")]):
        best = draft(bench, None, name=str(file))
        names = best.operations + best.others
        everything = draft(bench, None, *[f"--operation={name}" for name in names], name=str(file))
        assert everything.operations == names and "${ref}" in best.text
        assert MISFIT not in (everything if file.parent.name == "openapi" else best).text
        drafted += len(best.operations)
        probes += best.text.count("\n    effects:")
    assert probes * 2 >= drafted > 0


SWAGGER = """
swagger: "2.0"
info: {title: Pets, version: "1"}
host: api.example.com
basePath: /v2
consumes: [application/json]
securityDefinitions:
  user: {type: basic}
  key: {type: apiKey, in: header, name: X-Api-Key}
  secret: {type: apiKey, in: header, name: X-Api-Secret}
security: [{user: []}, {key: []}, {secret: []}]
paths:
  /pets:
    post:
      parameters:
        - {name: body, in: body, schema: {$ref: "#/definitions/Pet"}}
        - {name: Idempotency-Key, in: header, required: true, type: string, maxLength: 40}
        - {name: region, in: query, required: true, type: string, enum: [north]}
      responses: {201: {schema: {$ref: "#/definitions/Pet"}}}
    get:
      parameters: [{name: name, in: query, type: string}]
      responses: {200: {schema: {type: array, items: {$ref: "#/definitions/Pet"}}}}
  /notes:
    post:
      consumes: [application/x-www-form-urlencoded]
      parameters:
        - {name: title, in: formData, required: true, type: string}
        - {name: stars, in: formData, required: true, type: integer, minimum: 3, exclusiveMinimum: true}
        - {name: colour, in: formData, type: string}
      responses: {201: {examples: {application/json: {note_id: n1}}}}
  /photos:
    post: {consumes: [image/png], parameters: [{name: body, in: body, schema: {type: string}}], responses: {201: {}}}
definitions:
  Pet:
    required: [name]
    properties: {id: {type: string}, name: {type: string}, mother: {$ref: "#/definitions/Pet"}}
"""


def test_swagger(bench):
    made = draft(bench, SWAGGER, name="spec.yaml")
    assert (made.operations, made.others) == (["create_pet", "create_note"], [])
    made.has("base_url: ${env.API_URL}/v2", "required: true", "max_length: 40", "id: $.note_id", 'query: {name: "${ref}"}',
             'form: {title: "${ref}", stars: 4}', "request_schema: spec.yaml#/definitions/Pet",
             '#response_schema: "spec.yaml#/definitions/Pet"')
    sent = next(request for request in made.send() if request.method == "POST" and "/pets" in request.target)
    assert sent.target == "/v2/pets?region=north" and list(sent.json()) == ["name"]
    assert sent.headers["Authorization"].startswith("Basic ") and sent.headers["X-Api-Key"] and sent.headers["X-Api-Secret"]


def test_swagger_client_credentials(bench):
    spec = {"swagger": "2.0", "paths": {"/things": {"post": post()}},
            "securityDefinitions": {"main": {"type": "oauth2", "flow": "application", "tokenUrl": "/token"}}}
    draft(bench, spec).has("token_url: ${env.API_URL}/token")


def test_openapi_3_2(bench):
    query = {"name": "all", "in": "querystring", "required": True,
             "content": {"application/x-www-form-urlencoded": {"schema": required(shop={"const": "s1"})}}}
    operation = post(parameters=[query], requestBody={"content": {"application/json": {"$ref": "#/components/mediaTypes/Thing"}}})
    listed = {"responses": {"200": {"content": {"application/json": {"schema": {"items": required(name=TEXT)}}}}},
              "requestBody": {"content": {"application/json": {"schema": {"properties": {"name": TEXT}}}}}}
    thing = {"examples": {"one": {"dataValue": {"name": "a", "size": 7}}}}
    made = draft(bench, document({"/things": {"post": operation, "query": listed}}, "3.2.0", mediaTypes={"Thing": thing}))
    made.has("query: {shop: s1}", 'json: {name: "${ref}", size: 7}', "method: QUERY", 'json: {name: "${ref}"}')


def test_a_quoted_number_is_read(bench):
    header = post(parameters=[{**KEY, "schema": {"type": "string", "maxLength": "64"}}])
    draft(bench, document({"/things": {"post": header}})).has("max_length: 64")
    body = required(idempotency_key={"type": "string", "maxLength": "45"}, tree=ref("Node"))
    made = draft(bench, document({"/things": {"post": post(body)}}, schemas=SCHEMAS))
    assert "max_length: 45" in made.text and 'spec.json:1: "maxLength" in a schema must be' in made.text


def test_id_is_not_that_of_a_related_resource(bench):
    maker = returning(post(), required(refund_id=TEXT, id=TEXT))
    draft(bench, document({"/jobs": {"post": maker}, "/jobs/{terminal_refund_id}": {"get": post()}})).has("id: $.id")


def test_the_field_that_names_a_resource_is_new_each_time(bench):
    body = required(link_id=TEXT, kind=TEXT, description=TEXT, tag={**TEXT, "description": "It must be unique."})
    made = draft(bench, document({"/links": {"post": returning(post(body), body)}, "/links/{link_id}": {"delete": post()}}))
    made.has("link_id: ${ref}", "tag: ${ref}", "kind: example", 'cleanup: {method: DELETE, path: "/links/${id}"}')


def test_optional_fields_get_no_invented_value(bench):
    body = {"properties": {"name": TEXT, "time_zone": TEXT, "day": {"type": "integer"}, "locale": {"example": "de"}}}
    assert set(draft(bench, document({"/things": {"post": post(body)}})).send()[0].json()) == {"name", "locale"}


def test_post_may_name_what_it_creates(bench):
    paths = {"/files/{fileID}": {"post": post(operationId="createFile", status="200"), "get": post()},
             "/users/{id}": {"post": post(operationId="updateUser", status="200")}}
    made = draft(bench, document(paths)).has('read: {path: "/files/${ref}"}')
    assert made.operations == ["create_file"]
