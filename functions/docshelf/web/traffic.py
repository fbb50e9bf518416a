"""The limits that every route shares, and the job that a request's work runs under."""

from contextlib import AbstractAsyncContextManager
from dataclasses import replace
from functools import partial

from starlette.types import Scope

from docshelf.toolkit.declaration import CALL_SECONDS
from docshelf.web.access import Caller, caller_of
from docshelf.web.bodies import Bodies
from docshelf.web.budget import ClientBudget
from docshelf.web.refusal import NeedsToken
from docshelf.web.settings import HttpSettings
from docshelf.web.slots import CallSlots
from docshelf_core.job import Job
from docshelf_core.runtime import Runtime

_MARGIN_SECONDS = 1.5  # This is left for answering with what there is, before Lambda stops the function.


class Traffic:
    """Counts the requests in progress and what each client has spent. It reads `[limits]` once, at the start."""

    def __init__(self, runtime: Runtime, settings: HttpSettings) -> None:
        limits = runtime.config.limits
        shared = None
        if runtime.settings.lambda_function and runtime.stores.remote:
            shared = runtime.stores.records
        self._runtime, self._settings, self._limits = runtime, settings, limits
        self._downloads = ClientBudget("uncached pages", limits.uncached_pages_per_minute, shared)
        self._builds = ClientBudget("builds of new packages", limits.builds_per_minute, shared)
        self.rate = ClientBudget("request units", limits.rate_units_per_minute, shared)
        self.probes = ClientBudget("probes", limits.rate_units_per_minute)
        self.slots = CallSlots(limits)
        self.bodies = Bodies(limits.body_bytes)
        self.open_requests = 0
        self.draining = False

    def turn(self, scope: Scope, cost: int = 1) -> AbstractAsyncContextManager[None]:
        """Charge for a call, of which the gate took one unit, and give its slot."""
        client = caller_of(scope).client
        unpaid = min(cost, self._limits.rate_units_per_minute) - 1
        if unpaid:
            self.rate.spend(client, unpaid)
        return self.slots.hold(client)

    def job(self, scope: Scope, seconds: float = CALL_SECONDS) -> Job:
        """`seconds` is what the work may take where no gateway cuts it off."""
        if self._runtime.settings.lambda_function:
            seconds = CALL_SECONDS
        if "aws.context" in scope:
            seconds = min(seconds, scope["aws.context"].get_remaining_time_in_millis() / 1000 - _MARGIN_SECONDS)
        caller = caller_of(scope)
        return replace(
            self._runtime.job(seconds),
            admit_download=partial(self._downloads.spend, caller.client),
            admit_build=partial(self._admit_build, caller),
            public=self._settings.public,
        )

    def _admit_build(self, caller: Caller) -> None:
        if not caller.is_anonymous:
            self._builds.spend(caller.client)
        elif self._settings.public_builds or not self._settings.public:
            # A caller can easily change its IP address, so all anonymous callers share one budget.
            self._builds.spend("anonymous")
        else:
            raise NeedsToken(
                "This server has not built that source yet, and starting a build needs its token. Ask its operator."
            )
