// Verifies each event with the library that the argument names, then counts it. It does not deduplicate.
const express = require("express");
const serve = require("./serve");

const secret = process.env.WEBHOOK_SECRET;
const verifiers = {
  standardwebhooks() {
    const webhook = new (require("standardwebhooks").Webhook)(secret);
    return (request) => webhook.verify(request.body, request.headers);
  },
  stripe() {
    const stripe = require("stripe")("sk_test_unused", { telemetry: false });
    return (request) => stripe.webhooks.constructEvent(request.body, request.get("Stripe-Signature"), secret);
  },
};
const verify = verifiers[process.argv[2]]();
const counts = new Map();
const app = express();

app.post("/webhooks", express.raw({ type: "*/*" }), (request, response) => {
  let event;
  try {
    event = verify(request);
  } catch (error) {
    return response.status(400).json({ error: error.message });
  }
  counts.set(event.id, (counts.get(event.id) ?? 0) + 1);
  response.json({});
});

app.get("/counts/:id", (request, response) => response.json({ count: counts.get(request.params.id) ?? 0 }));

serve(app);
