"""Background builds that a test controls."""

from docshelf_core.runtime import Runtime


def dispatching(docshelf, dispatch):
    """Give a harness a runtime that passes its build orders to `dispatch`."""
    config = docshelf.runtime.config
    docshelf.runtime = Runtime(docshelf.runtime.settings, lambda: config, dispatch)
    return docshelf.runtime
