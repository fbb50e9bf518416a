"""How early the warm-up and the builder count a copy as expired, so that no caller finds it so."""

import os
from dataclasses import replace
from typing import Any

from docshelf.lambdas.invocation import seconds_left
from docshelf_core.job import Job
from docshelf_core.runtime import Runtime


def renewal_job(runtime: Runtime, context: Any) -> Job:
    # One period to notice a change, one to build it and hand it out, and one in case a warm-up is missed.
    early = 3 * 60 * float(os.environ.get("DOCSHELF_WARM_UP_MINUTES", 0))
    return replace(Job.lasting(seconds_left(context), max(0, runtime.settings.fresh_seconds - early)), patient=True)
