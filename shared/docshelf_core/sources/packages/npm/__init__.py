"""npm packages: where they are installed, the registry, and the reader of their API."""
