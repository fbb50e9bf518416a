"""BuildFunction: builds one source, or merges many. An exception returns the message to the queue, for another try."""

import json
import logging
from dataclasses import replace
from typing import Any

from docshelf.building import BuildQueue, open_runtime
from docshelf.lambdas.invocation import Json, reported
from docshelf.lambdas.renewal import renewal_job
from docshelf_core.build.orders import MergeOrder, Order, decode_order
from docshelf_core.errors import BadInput, OutOfTime, SourceError, StoreError
from docshelf_core.job import Job
from docshelf_core.runtime import Runtime
from docshelf_core.sources.base import Source

log = logging.getLogger(__name__)

MOST_ROUNDS = 12  # Lambda cuts a chain of invocations at about 16.
_BY_NAME = 1  # A message of this version names its source, as a person who orders a build would.


@reported
def handler(event: Json, context: Any) -> Json:
    return dict(_fill(record["body"], context) for record in event["Records"])


def _fill(message: str, context: Any) -> tuple[str, str]:
    """Returns the source's id, and what became of it."""
    # It is opened anew, so that it goes by what the store has now, and not by what an earlier try left in memory.
    runtime = open_runtime(builds_elsewhere=False)
    job = renewal_job(runtime, context)
    fields = json.loads(message)
    if fields.get("version") != _BY_NAME:
        order = decode_order(message)
    elif named := runtime.registry.find(fields["source"], job):
        order = Order(named.spec, round=fields.get("round", 1), fresh_after=fields.get("fresh_after"))
    else:
        return fields["source"], "no such source"
    if isinstance(order, MergeOrder):
        return order.subject, _merge(runtime, order, job)
    # What the earlier rounds fetched stays fresh for this build, or a long one would never end.
    job = replace(job, fresh_after=order.fresh_after or job.fresh_after)
    name = order.spec.kind
    try:
        source = order.spec.open(runtime.registry.context)
        name = source.id
        return name, _build(runtime, source, order, job)
    except OutOfTime:
        queue = BuildQueue.of(runtime.settings)
        if queue is None or order.round >= MOST_ROUNDS:
            raise
        queue.send(replace(order, round=order.round + 1, fresh_after=job.fresh_after))
        return name, "continued"
    except (SourceError, BadInput) as error:
        # A retry would hold up this source's later orders, and the warm-up asks again anyway.
        log.error("Cannot build %s: %s", name, error)
        return name, f"failed: {error}"


def _build(runtime: Runtime, source: Source, order: Order, job: Job) -> str:
    indexed = runtime.packs.build(source, job)
    if indexed.unsaved:
        raise StoreError(indexed.unsaved)
    queue, stale = BuildQueue.of(runtime.settings), indexed.stale
    indexed = runtime.builder.add_vectors(indexed, job, pages_only=queue is not None and not order.embeds_chunks)
    if queue and not order.embeds_chunks and runtime.semantic.is_unfinished(indexed):
        # At the back of the queue, this waits for the other sources' packs and page vectors.
        queue.send(Order(order.spec, indexed.head.pack, embeds_chunks=True))
    if stale:
        raise SourceError(stale, "unreachable")
    return f"{indexed.pack.page_count} pages"


def _merge(runtime: Runtime, order: MergeOrder, job: Job) -> str:
    count = runtime.merger.merge(order.heads, job)
    queue = BuildQueue.of(runtime.settings)
    if queue and runtime.semantic.enabled and order.round == 1:
        # The builds before this order have queued their chunk vectors behind it.
        queue.send(replace(order, round=2))
    return f"{count} packs"
