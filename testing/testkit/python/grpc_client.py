"""Reads one JSON command a line, makes its gRPC calls, and prints their outcomes."""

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


def run(command: dict[str, Any]) -> collections.Counter[str]:
    path = f"/shop.Checkout/{command.get('method', 'Who')}"
    method = channel(command["target"]).unary_unary(path)
    headers = list(command.get("headers", {}).items())
    calls = (
        method.future(b"", timeout=DEADLINE_SECONDS, metadata=headers)
        for _ in range(command["count"])
    )
    started = list(calls) if command.get("parallel") else calls
    return collections.Counter(outcome(call) for call in started)


for line in sys.stdin:
    print(json.dumps(run(json.loads(line))), flush=True)
