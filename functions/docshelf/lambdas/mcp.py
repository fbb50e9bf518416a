"""McpFunction: MCP, the page, the health routes, and whatever no other function has a route for."""

from docshelf.lambdas.serving import create_handler
from docshelf.toolkit import tool_list

handler = create_handler(tool_list.NAMES, mcp=True)
