"""Python packages: environments, indexes, and reading an API from source and stubs without running them."""
