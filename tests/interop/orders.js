// An orders route with two tenants, behind express-idempotency with its defaults.
const express = require("express");
const { getSharedIdempotencyService, idempotency } = require("express-idempotency");
const serve = require("./serve");

const tenants = new Map([
  ["Bearer token-of-north", "north"],
  ["Bearer token-of-south", "south"],
]);
const orders = [];
const app = express();

app.use(express.json(), (request, response, next) => {
  request.tenant = tenants.get(request.get("Authorization"));
  if (request.tenant) next();
  else response.status(401).json({ error: "unauthenticated" });
});

app.post("/orders", idempotency(), (request, response) => {
  if (getSharedIdempotencyService().isHit(request)) return;
  const order = { id: `ord_${orders.length + 1}`, tenant: request.tenant, reference: request.body.reference };
  orders.push(order);
  response.status(201).json(order);
});

app.get("/orders", (request, response) => {
  response.json(orders.filter((order) => order.tenant === request.tenant && order.reference === request.query.reference));
});

// The middleware sets the status of a refusal, and leaves the body to the application.
app.use((error, request, response, next) => {
  response.status(error.status ?? (response.statusCode >= 400 ? response.statusCode : 500)).json({ error: error.message });
});

serve(app);
