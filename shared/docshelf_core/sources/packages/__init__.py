"""Packages as sources: the README, guides and public API of one version, from its installed files or its index."""
