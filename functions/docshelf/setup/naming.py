"""Ids for new sources. An id is the product's name, because agents name a source by what they ask about."""

import re
from collections.abc import Collection
from itertools import count
from pathlib import Path
from urllib.parse import urlsplit

from docshelf_core.sources.spec import as_id

# Words that say "documentation", and not whose.
_ABOUT_DOCS = {
    *("doc", "docs", "documentation", "manual", "guide", "guides", "reference", "wiki", "developer", "developers"),
    *("official", "full", "llms", "llms.txt", "welcome", "home", "index", "overview", "introduction"),
    *("the", "to", "for"),
}
_GENERIC_FOLDERS = _ABOUT_DOCS | {"src", "source", "dist", "build", "_build", "html", "site", "content", "en"}
_KINDS_OF_PRODUCT = {"api", "sdk", "cli", "orm", "ui", "app", "platform", "framework", "library"}
_SECOND_LEVELS = {"co", "com", "org", "net", "ac", "gov", "edu"}  # As in example.co.uk.
_SHARED_HOSTS = {"github", "gitlab", "readthedocs", "gitbook", "pages", "netlify", "mintlify", "js"}
_TITLE_BREAK = re.compile(r"\s[-|–—·›]\s|[:,(]")
_VERSION = re.compile(r"v?\d+(\.\w+)+|v\d+")
_MOST_WORDS = 3


def product_of_site(url: str, title: str) -> str:
    """The name in its title if its address bears that out, else the owner of its address. It may be empty."""
    owner = _owner(url)
    for part in _TITLE_BREAK.split(title[:200]):
        words = [word.removesuffix("'s").removesuffix("’s") for word in part.strip("!. ").split()]
        words = [word for word in words if word.lower() not in _ABOUT_DOCS and not _VERSION.fullmatch(word)]
        is_in_address = any(len(letters_of(word)) > 1 and letters_of(word) in letters_of(url) for word in words)
        has_name = any(letters_of(word) not in _KINDS_OF_PRODUCT | {""} for word in words)
        if has_name and len(words) <= _MOST_WORDS and (is_in_address or not owner):
            return " ".join(words)
    return owner


def id_of_site(url: str, product: str) -> str:
    """Spelled as in the address where the two agree: "Next.js" at nextjs.org is `nextjs`."""
    for word in re.split(r"[./]", url.lower()):
        if letters_of(word) == letters_of(product):
            return as_id(word)
    return as_id(product.replace(".", ""))


def id_of_folder(path: Path, project: Path) -> str | None:
    """For a folder such as `lib/docs`, the name of what it documents. None where its own name is the right one."""
    if path.name.lower() not in _GENERIC_FOLDERS or path.parent == project:
        return None
    named = (folder for folder in path.parents if folder.name.lower() not in _GENERIC_FOLDERS)
    return as_id(next(named).name)


def id_of_package(name: str) -> str:
    """`@scope/core` and `@scope/scope` are their scope."""
    return as_id(re.sub(r"^@([^/]+)/(?:core|\1)$", r"\1", name))


def free_id(wanted: str, taken: Collection[str], url: str = "") -> str:
    """The wanted id, else that with the last folder of the address, else with a number."""
    if wanted not in taken and wanted != "all":
        return wanted
    folders = re.findall(r"([a-z0-9-]{1,20})/", urlsplit(url).path.lower())
    if folders and f"{wanted[:40]}-{folders[-1]}" not in taken:
        return f"{wanted[:40]}-{folders[-1]}"
    return next(name for name in (f"{wanted[:40]}-{number}" for number in count(2)) if name not in taken)


def _owner(url: str) -> str:
    """`orm.example.team` is `example`, and `someone.github.io/kit/` is `kit`. A bare machine has none."""
    parts = urlsplit(url)
    *labels, top_level = (parts.hostname or "").split(".")
    if len(labels) > 1 and labels[-1] in _SECOND_LEVELS:
        labels.pop()
    if not labels or top_level.isdigit():
        return ""
    if len(labels) == 1 or labels[-1] not in _SHARED_HOSTS:
        return labels[-1]
    first_folder = parts.path.lstrip("/").partition("/")[0]
    has_projects = labels[-1] in {"github", "gitlab"}
    if has_projects and first_folder and "." not in first_folder and first_folder.lower() not in _GENERIC_FOLDERS:
        return first_folder
    return labels[-2]


def letters_of(text: str) -> str:
    """Its ASCII letters and digits, in lower case, for comparing names."""
    return re.sub(r"[^a-z0-9]", "", text.lower())
