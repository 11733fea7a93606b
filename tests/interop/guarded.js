// An orders route that takes only tokens that verify against the JWKS of the issuer in its argument.
const express = require("express");
const { createRemoteJWKSet, jwtVerify } = require("jose");
const serve = require("./serve");

const issuer = process.argv[2];
const keys = createRemoteJWKSet(new URL("/jwks", issuer));
const orders = [];
const app = express();

app.use((request, response, next) => {
  const token = /^Bearer (.+)$/.exec(request.get("Authorization") ?? "")?.[1] ?? "";
  jwtVerify(token, keys, { issuer }).then(
    () => next(),
    () => response.status(401).set("WWW-Authenticate", "Bearer").json({ error: "unauthenticated" }),
  );
});

app.post("/orders", express.json(), (request, response) => {
  const order = { id: `ord_${orders.length + 1}`, reference: request.body.reference };
  orders.push(order);
  response.status(201).json(order);
});

app.get("/orders", (request, response) => {
  response.json(orders.filter((order) => order.reference === request.query.reference));
});

serve(app);
