"""The tools over MCP."""

# The forms that a tool's answer can take: text with structured content beside it, or text alone.
OUTPUTS = ("structured", "text")
