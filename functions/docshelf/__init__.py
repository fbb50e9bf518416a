"""Every way in to docshelf: MCP, HTTP, Lambda and the command line."""

__version__ = "0.2.0"
