"""However a full text labels its pages, each page's text is found under its own address."""

from urllib.parse import quote

from hypothesis import given, settings
from hypothesis import strategies as st

from docshelf_core.sources.site.discovery.base import IndexFile
from docshelf_core.sources.site.discovery.llms_txt import resolve
from docshelf_core.sources.site.fulltext.addressing import address_pages
from docshelf_core.sources.site.index import parse_index
from docshelf_core.sources.site.spec import SiteSpec
from docshelf_core.sources.site.urls import SiteUrls

URLS = SiteUrls(SiteSpec(url="https://a.test/llms.txt"), {})
LABELS = [
    *("Source: {}", "URL: {}", "**Source:** <{}>", "<!-- source: {} -->", "> Page: {}", "Source: [here]({})"),
    *("Quelle: {}", "[Read online]({})", "*Published at {}*", "@@ {}"),
]
LAYOUTS = [
    "{label}\n\n{preamble}# {title}\n{body}\n\n",
    "{label}\n\n{preamble}# {title}\n\n{body}\n\n---\n\n",
    "# {title}\n{label}\n\n{preamble}{body}\n\n",
    "# {title}\n\n{preamble}{label}\n\n{body}\n\n",
    "{preamble}# {title}\n\n{body}\n\n{label}\n\n",
    "---\nurl: {address}\n---\n\n{preamble}# {title}\n\n{body}\n\n",
]
PREAMBLES = [
    "",
    "import Note from '@parts/Note';\nimport Tabs from '@parts/Tabs';\n\n",
    "import {\n  Note,\n  Tabs,\n} from '@parts';\n\n",
    "> See the index for more pages.\n\n",
    "<Banner />\n\n",
    "Beta. This may change.\n\n",
]
BODIES = [
    "{}",
    "> {}",
    "Note: {}",
    "{}\n\n## More\n\nText.\n\nMore text.\n\nYet more.\n\nThe end.",
    "{}\n\n```sh\n# a comment\nrun\n```",
    "{}\n\n---\n\nAfter a rule.",
]
OPENINGS = ["", "# Site\n\n> All about it.\n\n", "# Site\n\nAll about it.\n\nAnd more.\n\n"]
NAMES = ["page", "Two Words", "Dip & Pour it", "día", "deep/er", "v1.2"]


@settings(max_examples=600)
@given(
    label=st.sampled_from(LABELS),
    layout=st.sampled_from(LAYOUTS),
    opening=st.sampled_from(OPENINGS),
    pages=st.lists(st.tuples(*map(st.sampled_from, (NAMES, PREAMBLES, BODIES))), min_size=3, max_size=7),
    spelling=st.sampled_from(["https://a.test/docs/{}", "/docs/{}.md", "https://a.test/docs/{}.md"]),
    is_encoded=st.booleans(),
    has_own_titles=st.booleans(),
)
def test_each_page_is_under_its_own_address(label, layout, opening, pages, spelling, is_encoded, has_own_titles):
    text, listing, expected = opening, "# Site\n\n", {}
    for number, (name, preamble, body) in enumerate(pages):
        path = f"{number}/{name}"
        address, word = spelling.format(quote(path) if is_encoded else path), f"word{number}x"
        text += layout.format(
            label=label.format(address),
            address=address,
            preamble=preamble,
            title=f"Title {number}",
            body=body.format(word),
        )
        listing += f"- [{'Entry' if has_own_titles else 'Title'} {number}](/docs/{path}.md)\n"
        expected[f"a.test/docs/{path}"] = [number]

    def own(link):
        return resolve(URLS, IndexFile(URLS.url), link)

    entries = [entry._replace(url=own(entry.url)) for entry in parse_index(listing).entries]
    found = {URLS.key(url): page.body for page, url in address_pages(text, entries, own, URLS.key).pages if url}
    for words in ("word{}x", "Title {}"):
        numbers = {key: [n for n in range(len(pages)) if words.format(n) in body] for key, body in found.items()}
        assert numbers == expected, text
