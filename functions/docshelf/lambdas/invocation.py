"""What every function shares: its types, its logging, and one line of metrics for each invocation."""

import json
import logging
import os
import time
from collections.abc import Callable
from functools import wraps
from typing import Any, get_args

from docshelf_core import metrics

Json = dict[str, Any]
Handler = Callable[[Json, Any], Json]

WARM: Json = {"warm": True}  # The gateway cannot send this event.
_MARGIN_SECONDS = 15  # This is left for storing what was done, before Lambda stops the function.


def seconds_left(context: Any) -> float:
    left: float = context.get_remaining_time_in_millis() / 1000
    return max(left - _MARGIN_SECONDS, left / 2)


def reported(handler: Handler) -> Handler:
    # The runtime logs everything from INFO up, where the libraries give each address and the SDK quotes bad input.
    logging.getLogger().setLevel(logging.ERROR)
    for own in ("docshelf", "docshelf_core"):
        logging.getLogger(own).setLevel(logging.INFO)

    @wraps(handler)
    def run(event: Json, context: Any) -> Json:
        began, before = time.monotonic(), metrics.counts.copy()
        result: Json = {}
        try:
            result = handler(event, context)
            return result
        finally:
            # Only the route's pattern is logged, because a path or a query says what someone is reading.
            facts = {"route": event.get("routeKey"), "status": result.get("statusCode")}
            facts |= {"requestId": context.aws_request_id, "ms": round((time.monotonic() - began) * 1000)}
            counts = {name: metrics.counts[name] - before[name] for name in get_args(metrics.Event)}
            print(json.dumps(facts | _as_metrics(counts)), flush=True)

    return run


def _as_metrics(counts: dict[str, int]) -> Json:
    """CloudWatch's embedded metric format, which costs no request."""
    happened = {name: count for name, count in counts.items() if count}
    if not happened:
        return {}
    directive = {
        "Namespace": f"docshelf/{os.environ.get('DOCSHELF_STACK', 'local')}",
        "Dimensions": [[]],
        "Metrics": [{"Name": name, "Unit": "Count"} for name in happened],
    }
    return {"_aws": {"Timestamp": round(time.time() * 1000), "CloudWatchMetrics": [directive]}, **happened}
