"""The limits that every route shares, and the job that a request's work runs under."""

from contextlib import AbstractAsyncContextManager
from dataclasses import replace

from starlette.types import Scope

from docshelf.toolkit.declaration import CALL_SECONDS
from docshelf.web.access import caller_of
from docshelf.web.bodies import Bodies
from docshelf.web.budget import Budget
from docshelf.web.slots import CallSlots
from docshelf_core.job import Job
from docshelf_core.runtime import Runtime

_MARGIN_SECONDS = 1.5  # for answering with what there is, before Lambda stops the function


class Traffic:
    def __init__(self, runtime: Runtime, *, public: bool) -> None:
        limits = runtime.config.limits
        shared = runtime.stores.records if runtime.settings.lambda_function and runtime.stores.remote else None
        self._runtime, self._limits, self._public = runtime, limits, public
        self._downloads = Budget("uncached pages", limits.uncached_pages_per_minute, shared)
        self.rate = Budget("request units", limits.rate_units_per_minute, shared)
        self.probes = Budget("probes", limits.rate_units_per_minute)
        self.slots = CallSlots(limits)
        self.bodies = Bodies(limits.body_bytes)
        self.open_requests = 0
        self.draining = False

    def turn(self, scope: Scope, cost: int = 1) -> AbstractAsyncContextManager[None]:
        """Charge for a call, of which the gate took one unit, and give its slot."""
        client = caller_of(scope).client
        if rest := min(cost, self._limits.rate_units_per_minute) - 1:
            self.rate.spend(client, rest)
        return self.slots.hold(client)

    def job(self, scope: Scope, local_seconds: float = CALL_SECONDS) -> Job:
        seconds = CALL_SECONDS if self._runtime.settings.lambda_function else local_seconds
        if context := scope.get("aws.context"):
            seconds = min(seconds, context.get_remaining_time_in_millis() / 1000 - _MARGIN_SECONDS)
        client = caller_of(scope).client
        job = self._runtime.job(seconds)
        return replace(job, admit_download=lambda: self._downloads.spend(client), public=self._public)
