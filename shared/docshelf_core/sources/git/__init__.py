"""A Git repository as a source. No git program is needed, so no hook, filter or submodule can run."""
