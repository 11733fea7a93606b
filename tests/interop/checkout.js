// A checkout that charges through the stripe SDK, which is pointed at loopback.
// With "new-keys", each attempt has a key of its own, and only the checkout itself retries.
const { randomUUID } = require("node:crypto");
const express = require("express");
const Stripe = require("stripe");
const serve = require("./serve");

const hasNewKeys = process.argv[2] === "new-keys";
const stripe = new Stripe(process.env.STRIPE_KEY, {
  host: "127.0.0.1",
  port: Number(process.env.STRIPE_PORT),
  protocol: "http",
  telemetry: false,
  timeout: 2000,
  maxNetworkRetries: hasNewKeys ? 0 : 1,
});
const orders = new Map(); // by the caller's key
const app = express();

app.post("/orders", express.json(), async (request, response) => {
  const key = request.get("Idempotency-Key");
  if (!orders.has(key)) orders.set(key, { id: `ord_${randomUUID()}`, reference: request.body.reference });
  const order = orders.get(key);
  if (order.isRunning) return response.status(409).json({ error: "in_flight" });
  order.isRunning = true;
  try {
    order.payment ??= await stripe.paymentIntents.create(
      { amount: request.body.amount, currency: "usd", confirm: true, metadata: { reference: order.reference } },
      { idempotencyKey: hasNewKeys ? randomUUID() : order.id },
    );
    response.status(201).json({ id: order.id, payment: order.payment.id });
  } catch {
    response.status(502).json({ error: "provider_unavailable" });
  } finally {
    order.isRunning = false;
  }
});

app.get("/orders", (request, response) => {
  response.json([...orders.values()].filter((order) => order.payment && order.reference === request.query.reference));
});

serve(app);
