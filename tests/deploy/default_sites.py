"""Small stand-ins for the default sources, behind an HTTPS proxy on loopback."""

from contextlib import contextmanager
from urllib.parse import parse_qs

from benchmarks.corpus import Corpus
from docshelf_core.config.loading import DEFAULTS, load_config
from tests.deploy.instances import event_file

_ROUTING = "# Routing\n\nCalculate a route between waypoints.\n\n```dart\ncalculateRoute(waypoints);\n```\n"
_OTHERS = {
    "offline": "# Offline maps\n\nDownload a region, and use it when there is no network.\n",
    "weather": "# Weather\n\nForecasts of rain, wind and temperature.\n",
}


@contextmanager
def default_sites(empty_folder):
    config = load_config(DEFAULTS)
    (example,) = parse_qs(event_file("read_doc")["rawQueryString"])["url"]
    with Corpus(empty_folder) as web:

        def serve(url, text):
            web.files[url.removeprefix("https:/")] = text

        for source in config.sources:
            root = source.url.removesuffix("llms.txt")
            pages = {root + name: text for name, text in _OTHERS.items()}
            pages[example if source.id == "flutter" else f"{root}routing"] = _ROUTING
            titles = {url: text.partition("\n")[0] for url, text in pages.items()}
            serve(
                source.url, "# Docs\n\n## Guides\n\n" + "".join(f"- [{titles[url][2:]}]({url}.md)\n" for url in pages)
            )
            full_text = (text.replace("\n", f"\nSource: {url}\n", 1) for url, text in pages.items())
            serve(f"{root}llms-full.txt", "\n".join(full_text))
            for url, text in pages.items():
                serve(f"{url}.md", text)
        for guide in config.guides:
            for section in guide.sections:
                serve(section.paths[0], f"# {section.title}\n\nHow to use it well.\n")
        yield web
