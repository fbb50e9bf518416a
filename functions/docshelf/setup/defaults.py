"""What becomes of the default sources when a first docshelf.toml takes their place."""

from docshelf.setup.config_file import ConfigFile
from docshelf_core.config.loading import DEFAULTS, load_config
from docshelf_core.runtime import Runtime
from docshelf_core.settings import Settings


def settle_defaults(file: ConfigFile, settings: Settings, keep: bool | None) -> str:
    """If `keep` is None, a new file keeps them only for someone who has used them. Returns what to tell the user."""
    if file.saved.exists:
        if keep is not None and keep != file.config().include_defaults:
            file.set("include_defaults", keep)
        return ""
    defaults = load_config(DEFAULTS)
    runtime = Runtime(settings, lambda: defaults)
    if keep is None:
        keep = any(map(runtime.packs.reload, runtime.configured))
    ids = ", ".join(source.id for source in runtime.configured)
    if keep:
        file.set("include_defaults", True)
        return f"The default sources ({ids}) are still served. To drop them, delete include_defaults from the file."
    return (
        f"docshelf.toml replaces the default sources ({ids}), which are the docs of Magic Lane's map SDKs. "
        "To serve them too, put include_defaults = true at its top."
    )
