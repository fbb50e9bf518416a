"""The HTTP app behind the gateway."""

import gc
from collections.abc import Sequence
from functools import partial
from typing import Any

from pydantic import BaseModel

from docshelf.lambdas.invocation import WARM, Handler, Json, reported

_SEARCHES = {"search_docs", "search"}


def create_handler(names: Sequence[str], *, mcp: bool) -> Handler:
    """Makes no request and opens no connection, so that a SnapStart snapshot holds none."""
    gc.disable()  # Imports make many objects and no garbage.
    # mcp and FastAPI declare hundreds of models, and a call uses a few. Those are then built at first use.
    BaseModel.model_config["defer_build"] = True
    from mangum import Mangum

    from docshelf.building import open_runtime
    from docshelf.lambdas.renewal import renewal_job
    from docshelf.web.access import check_publishable
    from docshelf.web.app import create_app
    from docshelf.web.settings import HttpSettings

    settings = HttpSettings.load()
    runtime = open_runtime(guard=partial(check_publishable, settings))
    app = create_app(runtime, settings, names, mcp=mcp)
    gateway = Mangum(app, lifespan="off")
    if runtime.settings.uses_aws:
        import boto3  # noqa: F401  (It is imported now so that a snapshot has it.)
    gc.freeze()
    gc.enable()

    def warm() -> Json:
        """Take up the current packs. It is for the warm-up and the builder to ask the origins."""
        indexed_sources = list(filter(None, runtime.packs.reload_many(runtime.registry.listed().sources)))
        runtime.packs.use_merged(indexed_sources)
        if _SEARCHES.intersection(names):
            runtime.semantic.similar(indexed_sources, "load the model", [])
        return {"packs": {indexed.source.id: indexed.head.pack for indexed in indexed_sources}}

    def handler(event: Json, context: Any) -> Json:
        if event != WARM:
            return gateway(event, context)
        if app.state.access.issuer:
            app.state.access.issuer.renew_keys(renewal_job(runtime, context))
        return warm()

    return reported(handler)
