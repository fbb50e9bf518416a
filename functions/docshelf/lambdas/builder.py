"""BuildFunction: builds one source completely. An exception returns the message to the queue, for another try."""

import logging
from dataclasses import replace
from typing import Any

from docshelf.build_queue import BuildQueue, Order
from docshelf.building import open_runtime
from docshelf.lambdas.invocation import Json, reported
from docshelf.lambdas.renewal import renewal_job
from docshelf_core.errors import OutOfTime, SourceError, StoreError
from docshelf_core.job import Job
from docshelf_core.runtime import Runtime
from docshelf_core.sources.base import Source

log = logging.getLogger(__name__)

MOST_ROUNDS = 12  # Lambda cuts a chain of invocations at about 16


@reported
def handler(event: Json, context: Any) -> Json:
    orders = [Order.parse(record["body"]) for record in event["Records"]]
    return {order.source: _fill(order, context) for order in orders}


def _fill(order: Order, context: Any) -> str:
    # Opened anew, so that it goes by what the store has now, not by what an earlier try left in memory.
    runtime = open_runtime(builds_elsewhere=False)
    job = renewal_job(runtime, context)
    # What the earlier rounds fetched stays fresh for this build, or a long one would never end.
    job = replace(job, fresh_after=order.fresh_after or job.fresh_after)
    if (source := next((each for each in runtime.sources() if each.id == order.source), None)) is None:
        return "no such source"  # removed since it was asked for
    try:
        return _build(runtime, source, job)
    except OutOfTime:
        queue = BuildQueue.of(runtime.settings)
        if queue is None or order.round >= MOST_ROUNDS:
            raise
        queue.send(Order(source.id, order.round + 1, job.fresh_after))
        return "continued"
    except SourceError as error:
        # A retry would hold up this source's later orders, and the warm-up asks again anyway.
        log.error("Cannot build %s: %s", source.id, error)
        return f"failed: {error}"


def _build(runtime: Runtime, source: Source, job: Job) -> str:
    indexed = runtime.packs.build(source, job)
    if indexed.unsaved:
        raise StoreError(indexed.unsaved)
    runtime.add_vectors(indexed, job)
    if indexed.stale:
        raise SourceError(indexed.stale, "unreachable")
    return f"{indexed.pack.page_count} pages"
