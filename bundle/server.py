"""What a host of the .mcpb bundle starts."""

import os

from docshelf.cli import main

# uv sets this to the bundle's own environment, whose packages are not the project's.
os.environ.pop("VIRTUAL_ENV", None)
main()
