"""Reading files as a tree, for the tests of formats."""

from docshelf_core.job import Job
from docshelf_core.sources.file_tree.tree import FileTree

ROOT = "tree://t/"


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())


def snapshot_of(folder, files, served=""):
    write(folder, files)
    return FileTree(folder / served, ROOT, boundary=folder).snapshot(Job.lasting(60, 0))


def documents(folder, files, served=""):
    """Each page's document, by its address after the root."""
    return {page.info.url.removeprefix(ROOT): page.document for page in snapshot_of(folder, files, served).pages}


def section_text(document, anchor):
    return document.text_of(document.section(anchor))
