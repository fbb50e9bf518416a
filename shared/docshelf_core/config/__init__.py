"""The configuration: what `docshelf.toml` may hold, and how it is found and read."""
