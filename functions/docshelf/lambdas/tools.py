"""The tools' own functions. The handler `docshelf.lambdas.tools.NAME` serves that tool and imports no other."""

from docshelf.lambdas.invocation import Handler
from docshelf.lambdas.serving import create_handler
from docshelf.toolkit import tool_list


def __getattr__(name: str) -> Handler:
    if name not in tool_list.NAMES:
        raise AttributeError(name)
    return create_handler([name], mcp=False)
