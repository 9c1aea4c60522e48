// The usual way to keep our promise in Node.js: Express verifies, and answers once BullMQ has the job
// in a Redis that fsyncs. The event's id is the job's id, which drops duplicates. Given an address,
// this program is instead the worker, which posts each job there.
const crypto = require('node:crypto');
const http = require('node:http');
const express = require('express');
const { Queue, Worker } = require('bullmq');

const [port, secret, socket, target] = process.argv.slice(2);
const connection = { path: socket, maxRetriesPerRequest: null };

function receive() {
  const queue = new Queue('main', { connection });
  const app = express();
  app.post('/hooks/main', express.raw({ type: '*/*', limit: '25mb' }), async (request, response) => {
    const timestamp = request.get('X-LinkHarbor-Timestamp');
    if (!(Math.abs(Date.now() / 1000 - timestamp) <= 300)) return response.status(400).end('timestamp');

    const mac = crypto.createHmac('sha256', secret)
      .update(`${timestamp}.${request.get('X-LinkHarbor-Delivery-Id')}.`).update(request.body);
    const expected = Buffer.from(`sha256=${mac.digest('hex')}`);
    const given = Buffer.from(request.get('X-LinkHarbor-Signature') ?? '');
    if (given.length !== expected.length || !crypto.timingSafeEqual(given, expected)) {
      return response.status(401).end('signature');
    }

    const event = JSON.parse(request.body);
    await queue.add(event.event, event, { jobId: event.delivery_root ?? event.id, attempts: 10 });
    response.end('accepted');
  });
  app.listen(port, '127.0.0.1');
}

function work() {
  const agent = new http.Agent({ keepAlive: true });
  const post = (job) => new Promise((resolve, reject) => {
    const options = { method: 'POST', agent, headers: { 'Content-Type': 'application/json' } };
    http.request(target, options, (reply) => {
      reply.resume().on('end', reply.statusCode === 200 ? resolve : reject);
    }).on('error', reject).end(JSON.stringify(job.data));
  });
  new Worker('main', post, { connection, concurrency: 64 })
    .on('ready', () => http.createServer().listen(port, '127.0.0.1')); // to say that it is ready
}

(target ? work : receive)();
