"""Everything below the tools: fetching, storing, compiling and searching documentation."""

__version__ = "0.2.0"
