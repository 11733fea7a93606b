// Verifies each event with the library that the argument names, and applies it once.
const crypto = require("crypto");
const express = require("express");
const serve = require("./serve");

// A shared secret, or a public key in PEM.
const key = process.env.RECEIVER_KEY;

/** @type {(request: import("express").Request) => string} */
const urlOf = (request) => `http://${request.get("Host")}${request.originalUrl}`;

/**
 * Each makes a function that gives the id of a genuine event, and otherwise false or an exception.
 * @type {Record<string, (...options: string[]) => (request: import("express").Request) => Promise<string | false>>}
 */
const verifiers = {
  twilio() {
    const { validateRequest } = require("twilio");
    return async (request) => {
      const form = require("querystring").parse(request.body.toString());
      return validateRequest(key, request.get("X-Twilio-Signature"), urlOf(request), form) && form.MessageSid;
    };
  },
  sendgrid() {
    const { EventWebhook, EventWebhookHeader } = require("@sendgrid/eventwebhook");
    const webhook = new EventWebhook();
    const publicKey = webhook.convertPublicKeyToECDSA(key);
    return async (request) => {
      const signature = request.get(EventWebhookHeader.SIGNATURE());
      const timestamp = request.get(EventWebhookHeader.TIMESTAMP());
      return webhook.verifySignature(publicKey, request.body, signature, timestamp) && JSON.parse(request.body)[0].sg_event_id;
    };
  },
  rfc9421(algorithm) {
    const { createVerifier, httpbis } = require("http-message-signatures");
    const config = {
      keyLookup: async ({ keyid }) => (keyid === "audit-key" ? { verify: createVerifier(key, algorithm) } : null),
      requiredFields: ["@method", "@target-uri", "content-digest"],
      requiredParams: ["created"],
      maxAge: 300,
    };
    return async (request) => {
      // The library leaves the digest to its caller.
      const digest = `sha-256=:${crypto.createHash("sha256").update(request.body).digest("base64")}:`;
      const message = { method: request.method, url: urlOf(request), headers: request.headers };
      const isGenuine = await httpbis.verifyMessage(config, message);
      return isGenuine && request.get("Content-Digest") === digest && JSON.parse(request.body).id;
    };
  },
};
const verify = verifiers[process.argv[2]](...process.argv.slice(3));
const applied = new Set();
const app = express();

app.post("/webhooks/:name", express.raw({ type: "*/*" }), async (request, response) => {
  const id = await verify(request).catch(() => false);
  if (!id) {
    return response.status(400).json({ error: "the signature is wrong" });
  }
  applied.add(id);
  response.json({});
});

app.get("/internal/events/:id", (request, response) => response.json({ times_applied: Number(applied.has(request.params.id)) }));

serve(app);
