"""Everything below the tools: fetching, storing, compiling and searching documentation."""

__version__ = "0.1.0"
