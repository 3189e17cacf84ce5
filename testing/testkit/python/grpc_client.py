"""Makes gRPC calls on request: one JSON order a line in, one JSON tally a line out."""

import collections
import functools
import json
import sys
from typing import Any

import grpc
import grpc.experimental

DEADLINE_SECONDS = 50


@functools.cache
def channel(target: str) -> Any:
    # TLS where the control plane asks for it, and plain text elsewhere.
    fallback = grpc.experimental.insecure_channel_credentials()
    return grpc.secure_channel(target, grpc.xds_channel_credentials(fallback))


def outcome(call: Any) -> str:
    try:
        return str(call.result().decode())
    except grpc.RpcError as error:
        print(error.details(), file=sys.stderr)
        return str(error.code().name)


def run(order: dict[str, Any]) -> collections.Counter[str]:
    path = f"/shop.Checkout/{order.get('method', 'Who')}"
    method = channel(order["target"]).unary_unary(path)
    headers = list(order.get("headers", {}).items())
    calls = (
        method.future(b"", timeout=DEADLINE_SECONDS, metadata=headers)
        for _ in range(order["count"])
    )
    started = list(calls) if order.get("parallel") else calls
    return collections.Counter(outcome(call) for call in started)


for line in sys.stdin:
    print(json.dumps(run(json.loads(line))), flush=True)
