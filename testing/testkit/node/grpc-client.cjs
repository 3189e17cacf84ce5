// Reads one JSON command a line, makes its gRPC calls, and prints their outcomes.

const { createInterface } = require("node:readline");
const grpc = require("@grpc/grpc-js");

require("@grpc/grpc-js-xds").register();

const DEADLINE_MILLIS = 50_000;

function call(client, { method = "Who", headers = {} }) {
  const metadata = grpc.Metadata.fromHttp2Headers(headers);
  const options = { deadline: Date.now() + DEADLINE_MILLIS };
  return new Promise((resolve) => {
    const done = (error, response) => {
      if (error) {
        console.error(error.details);
      }
      resolve(error ? grpc.status[error.code] : response);
    };
    client.makeUnaryRequest(`/shop.Checkout/${method}`, Buffer.from, String, "", metadata, options, done);
  });
}

async function main() {
  const clients = new Map();
  for await (const line of createInterface({ input: process.stdin })) {
    const command = JSON.parse(line);
    if (!clients.has(command.target)) {
      clients.set(command.target, new grpc.Client(command.target, grpc.credentials.createInsecure()));
    }
    const counts = {};
    for (let made = 0; made < command.count; made++) {
      const outcome = await call(clients.get(command.target), command);
      counts[outcome] = (counts[outcome] ?? 0) + 1;
    }
    console.log(JSON.stringify(counts));
  }
}

main();
