"""Where the MCP clients on this machine keep their files."""

import os
import sys
from pathlib import Path

from docshelf.clients import Client


def file_of(client: Client, project: Path) -> Path:
    if not client.is_global:
        return project / client.file
    folders = _global_folders(client)
    with_file = [folder for folder in folders if (folder / client.file).is_file()]
    existing = [folder for folder in folders if folder.is_dir()]
    candidates = with_file or existing or folders
    return candidates[0] / client.file


def is_in_use(client: Client, project: Path) -> bool:
    if client.is_global:
        return any(folder.is_dir() for folder in _global_folders(client))
    return any(os.path.lexists(folder / name) for folder in (project, Path.home()) for name in client.traces)


def _global_folders(client: Client) -> list[Path]:
    """Where its versions look for their file, the likeliest first."""
    home, platform = Path.home(), sys.platform
    roaming = Path(os.environ.get("APPDATA") or home / "AppData/Roaming")
    if client.id == "windsurf":  # Its later versions are called Devin Desktop.
        return [home / ".codeium/windsurf", roaming / "devin" if platform == "win32" else home / ".config/devin"]
    if platform == "darwin":
        return [home / "Library/Application Support/Claude"]
    if platform == "win32":
        # The packaged application has its own view of %APPDATA%, and ignores a file that an older one left there.
        local = Path(os.environ.get("LOCALAPPDATA") or home / "AppData/Local")
        packages = sorted(local.glob("Packages/Claude_*"))
        return [package / "LocalCache/Roaming/Claude" for package in packages] or [roaming / "Claude"]
    return [Path(os.environ.get("XDG_CONFIG_HOME") or home / ".config", "Claude")]
