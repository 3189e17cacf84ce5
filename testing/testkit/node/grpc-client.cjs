// Makes gRPC calls on request: one JSON order a line in, one JSON tally a line out.

const { createInterface } = require("node:readline");
const grpc = require("@grpc/grpc-js");

require("@grpc/grpc-js-xds").register();

const DEADLINE_MILLIS = 50_000;

function call(client, { method = "Who", headers = {} }) {
  const metadata = grpc.Metadata.fromHttp2Headers(headers);
  const options = { deadline: Date.now() + DEADLINE_MILLIS };
  return new Promise((resolve) => {
    const ended = (error, answer) => {
      if (error) {
        console.error(error.details);
      }
      resolve(error ? grpc.status[error.code] : answer);
    };
    client.makeUnaryRequest(`/shop.Checkout/${method}`, Buffer.from, String, "", metadata, options, ended);
  });
}

async function main() {
  const clients = new Map();
  for await (const line of createInterface({ input: process.stdin })) {
    const order = JSON.parse(line);
    if (!clients.has(order.target)) {
      clients.set(order.target, new grpc.Client(order.target, grpc.credentials.createInsecure()));
    }
    const tally = {};
    for (let made = 0; made < order.count; made++) {
      const outcome = await call(clients.get(order.target), order);
      tally[outcome] = (tally[outcome] ?? 0) + 1;
    }
    console.log(JSON.stringify(tally));
  }
}

main();
