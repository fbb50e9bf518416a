"""A tree of files as pages, whether it is a local folder, a Git commit or an unpacked package."""
