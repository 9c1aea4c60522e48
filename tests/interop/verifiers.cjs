// Judges requests with the senders' own libraries: a JSON list in, a list of booleans out. It is read
// from an argument, so that Node looks in the working directory. Only the modules that verify are
// loaded, since each whole library takes seconds.
const { readFileSync } = require("node:fs");
const { resolve } = require("node:path");
const querystring = require("node:querystring");
const part = (path) => require(resolve("node_modules", path));

const verifiers = {
  discord: ({ secret, body, headers }) =>
    require("discord-interactions").verifyKey(
      body, headers["x-signature-ed25519"], headers["x-signature-timestamp"], secret),
  hubspot: ({ secret, body, headers, url }) =>
    part("@hubspot/api-client/lib/src/utils/signature").Signature.isValid({
      signatureVersion: "v3", signature: headers["x-hubspot-signature-v3"], clientSecret: secret,
      timestamp: Number(headers["x-hubspot-request-timestamp"]), requestBody: body, url }),
  sendgrid: ({ secret, body, headers }) => {
    const webhook = new (require("@sendgrid/eventwebhook").EventWebhook)();
    return webhook.verifySignature(webhook.convertPublicKeyToECDSA(secret), body,
      headers["x-twilio-email-event-webhook-signature"],
      headers["x-twilio-email-event-webhook-timestamp"]);
  },
  square: ({ secret, body, headers, url }) =>
    part("square/wrapper/WebhooksHelper").WebhooksHelper.verifySignature({
      requestBody: body, signatureHeader: headers["x-square-hmacsha256-signature"],
      signatureKey: secret, notificationUrl: url }),
  twilio: ({ secret, body, headers, url }) => {
    const { validateRequest, validateRequestWithBody } = part("twilio/lib/webhooks/webhooks");
    return url.includes("bodySHA256")
      ? validateRequestWithBody(secret, headers["x-twilio-signature"], url, body)
      : validateRequest(secret, headers["x-twilio-signature"], url, querystring.parse(body));
  },
};

const jobs = JSON.parse(readFileSync(0, "utf8"));
Promise.all(jobs.map((job) => verifiers[job.sender](job)))
  .then((results) => console.log(JSON.stringify(results)));
