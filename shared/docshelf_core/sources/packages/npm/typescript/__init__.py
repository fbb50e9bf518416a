"""Reads the public API of a package from its TypeScript declarations, or else from its JavaScript."""
