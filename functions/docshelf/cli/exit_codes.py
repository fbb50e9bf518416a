"""How a command tells a script what went wrong."""

from docshelf_core.errors import BadInput, ConfigError

FAILED = 1
MISUSED = 2
INTERRUPTED = 130  # Shells report 128 plus the number of the signal.
PIPE_CLOSED = 141


def exit_code(error: Exception) -> int:
    return MISUSED if isinstance(error, BadInput | ConfigError) else FAILED
