"""Calls xds:///api on a schedule, and prints when each call began and whether it was served."""

import functools
import sys
import time
from typing import Any

import grpc


def report(began_ms: int, call: Any) -> None:
    served = "true" if call.code() == grpc.StatusCode.OK else "false"
    sys.stdout.write(f"{began_ms} {served}\n")
    sys.stdout.flush()


def main(calls: int, interval_ms: int, deadline_ms: int, delay_ms: int) -> None:
    channel = grpc.insecure_channel("xds:///api")
    check = channel.unary_unary("/grpc.health.v1.Health/Check")
    headers = [("x-delay-ms", str(delay_ms))] if delay_ms else []
    start = time.monotonic()
    for index in range(calls):
        time.sleep(max(0.0, start + index * interval_ms / 1000 - time.monotonic()))
        call = check.future(b"", timeout=deadline_ms / 1000, metadata=headers)
        call.add_done_callback(functools.partial(report, time.time_ns() // 1_000_000))
    time.sleep(deadline_ms / 1000)


main(*(int(argument) for argument in sys.argv[1:]))
