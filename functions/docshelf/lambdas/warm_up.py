"""WarmUpFunction: renews what is about to expire, queues builds, sweeps, and has other functions load the packs."""

import json
import logging
import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Any

from docshelf.building import open_runtime
from docshelf.lambdas.invocation import WARM, Json, reported
from docshelf.lambdas.renewal import renewal_job
from docshelf_core.errors import DocshelfError, OutOfTime, SourceError
from docshelf_core.job import Job
from docshelf_core.sources.base import Source
from docshelf_core.store.aws import Service
from docshelf_core.store.sweep import sweep

log = logging.getLogger(__name__)

_CHECK_SECONDS = 60  # A site that takes longer is the builder's to check.
_runtime = open_runtime()
_lambda = Service("lambda", "Lambda service", timeout_factor=15)


@reported
def handler(_event: Json, context: Any) -> Json:
    job = renewal_job(_runtime, context)
    report: Json = {"current": [], "due": [], "warmed": [], "swept": 0, "failed": {}}
    sources = _runtime.configured
    with _step("sources", report):
        sources, unavailable = _runtime.registry.listed(job.within(_CHECK_SECONDS), update=True)
        for name, _, reason, _ in unavailable:
            _fail(name, reason, report)
    _runtime.packs.reload_many(sources)
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(partial(_renew, job=job, report=report), sources))
    with _step("merge", report):
        if report["due"]:
            _runtime.packs.merge_later(sources)
        else:
            _runtime.packs.use_merged(list(filter(None, _runtime.packs.reload_many(sources))))
    with _step("sweep", report):
        report["swept"] = sweep(_runtime.stores)
    if _runtime.settings.uses_aws:
        for function in os.environ.get("DOCSHELF_WARM_FUNCTIONS", "").split():
            with _step(function, report), _lambda.client() as client:
                # It waits for each, since a new account may run only ten functions at once, callers included.
                client.invoke(FunctionName=function, Payload=json.dumps(WARM))["Payload"].read()
                report["warmed"].append(function)
    return report


def _renew(source: Source, job: Job, report: Json) -> None:
    with _step(source.id, report):
        try:
            indexed = _runtime.packs.confirm(source, job.within(_CHECK_SECONDS))
        except OutOfTime:
            indexed = None
        if indexed is None or _runtime.semantic.is_unfinished(indexed, verify=True):
            _runtime.packs.build_later([source])
            report["due"].append(source.id)
        elif indexed.stale:
            raise SourceError(indexed.stale, "unreachable")
        else:
            report["current"].append(source.id)


@contextmanager
def _step(name: str, report: Json) -> Iterator[None]:
    """Whatever goes wrong in one step, the others are still taken."""
    try:
        yield
    except DocshelfError as error:
        _fail(name, str(error), report)
    except Exception as error:
        log.exception("Warm-up of %s failed", name)
        report["failed"][name] = repr(error)


def _fail(name: str, reason: str, report: Json) -> None:
    log.error("Warm-up of %s failed: %s", name, reason)
    report["failed"][name] = reason
