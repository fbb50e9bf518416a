"""Each way of writing a full text gives the same pages."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from docshelf_core.sources.site.fulltext.split import split
from docshelf_core.sources.site.index import parse_index
from tests.sources.reading import collect, index, texts

PAGES = {
    "start": ("Start", "Board the ferry.\n\n{h} Tickets\n\n```sh\n# Routes\n\n---\n\n### Fares\nbuy\n```"),
    "guide/routes": ("Routes", "Pick a route.\n\n{h} North\n\nCold.\n\nSource: https://atlas.test/north\n\nWindy."),
    "guide/fares": ("Fares", "Pay on board.\n\n---\n\n{h} Refunds\n\n```md\n---\ntitle: Sample\n---\n```"),
    "guide/night": ("Night boats", "They leave at ten."),
}
DASHES = "-" * 80
LABELLED = {
    "source line": "# {title}\nSource: {url}\n\n{body}\n\n",
    "source after a gap": "# {title}\n\n**Source:** <{url}>\n\n{body}\n\n---\n\n",
    "source after a summary": "# {title}\n\n> \n\nSource: [{url}]({url})\n\n{body}\n\n",
    "url and source lines": "# {title}\nURL: /{path}\nSource: https://git.test/docs/{path}.mdx\n\n{body}\n\n",
    "url line, then front matter": "# {title}\nURL: /{path}\n\n---\ntitle: {title}\n---\n\n{body}\n\n",
    "path in the heading": "# {title} (/{path})\n\n{body}\n\n",
    "linked heading": "# [{title}]({url})\n\n{body}\n\n",
    "address as a heading": "# {url}\n\n# {title}\n\n{body}\n\n",
    "comment above": "<!-- source: {url} -->\n\n# {title}\n\n{body}\n\n",
    "banner": "=====\nURL: {url}\nTitle: {title}\n=====\n\n{body}\n\n",
    "source at the foot": "# {title}\n\n{body}\n\nSource: {url}\n\n---\n\n",
    "second-level titles": "## {title}\n\nURL: {url}\n\n{body}\n\n---\n\n",
    "front matter": '---\ntitle: {title}\nurl: "{url}"\n---\n\n# {title}\n\n{body}\n\n',
    "front matter after a rule": "---\nurl: /{path}.md\n---\n# {title}\n\n{body}\n\n---\n\n",
    "dashed header": DASHES + '\ntitle: "{title}"\nsource: "{url}"\n' + DASHES + "\n\n# {title}\n\n{body}\n\n",
    "TOML front matter": '+++\ntitle = "{title}"\nurl = "/{path}"\n+++\n{body}\n\n',
    "spaced fields": "Title: {title}\n\nURL Source: {url}\n\nMarkdown Content:\n{body}\n\n",
    "fields in capitals": "TITLE: {title}\nDESCRIPTION: Ferries\nSOURCE: {url}\n\n{body}\n\n" + DASHES + "\n\n",
    "address under the title": "# {title}\n{url}\n\n{body}\n\n",
    "address in a banner": "# {url} llms-full.txt\n\n# {title}\n\n{body}\n\n",
    "page tags": "<page>\n---\ntitle: {title} · Ferry docs\nsource_url:\n  html: {url}\n---\n\n{body}\n\n</page>\n\n",
    "document tags": "<document>\n<source>{url}</source>\n<content>\n# {title}\n\n{body}\n</content>\n</document>\n",
}
UNLABELLED = {
    "headings": "# {title}\n\n{body}\n\n",
    "rules and headings": "# {title}\n\n{body}\n\n---\n\n",
    "rules and second-level headings": "## {title}\n\n{body}\n\n---\n\n",
    "rules and third-level headings": "### {title}\n\n{body}\n\n---\n\n",
    "underlined titles": "{title}\n=====\n\n{body}\n\n",
    "begin and end comments": "<!-- BEGIN docs/{path}.md -->\n# {title}\n\n{body}\n<!-- END docs/{path}.md -->\n\n",
    "file names": "# {name}.md\n\n# {title}\n\n{body}\n\n",
    "file lines": "---\n\nFile: docs/{path}.md\n\n# {title}\n\n{body}\n\n",
    "file banners": "=== {path}.md ===\n# {title}\n\n{body}\n\n",
    "titles in front matter": "---\ntitle: {title}\n---\n\n{body}\n\n",
    "doc tags": '  <doc title="{title}" desc="A &quot;page&quot;"># {title}\n\n{body}</doc>\n',
    "doc tags on one line": '<doc title="{title}"># {title}\n\n{body}</doc>',
    "crawler markers": "<|crawl-page-1|>\n# {title}\n\n{body}\n\n",
}
DIALECTS = LABELLED | UNLABELLED
EXPECTED = {f"/{path}": f"# {title}\n\n{body.format(h='##')}\n" for path, (title, body) in PAGES.items()}


def full_text(dialect, origin="https://a.test", pages=PAGES):
    subheading = "####" if dialect.startswith("###") else "###" if dialect.startswith("## {title}\n\n{body}") else "##"
    return "".join(
        dialect.format(
            title=title,
            path=path,
            name=path.split("/")[-1],
            url=f"{origin}/{path}",
            body=body.replace("{h}", subheading),
        )
        for path, (title, body) in pages.items()
    )


def publish(origin, full, pages=PAGES):
    origin.files["/llms.txt"] = index(*((title, f"/{path}.md") for path, (title, _) in pages.items()))
    origin.files["/llms-full.txt"] = full


def without_empty_quotes(pages):
    return {address: text.replace(">\n\n", "") for address, text in pages.items()}


@pytest.mark.parametrize("name", DIALECTS)
def test_with_an_index(name, origin, site):
    opening = "" if "foot" in name else "# Site\n\n> Ferries.\n\n## Docs\n\n"
    publish(origin, opening + full_text(DIALECTS[name], origin.url))
    assert without_empty_quotes(texts(site())) == EXPECTED
    assert len(origin.log) == 2


@pytest.mark.parametrize("name", DIALECTS)
def test_without_an_index(name, origin, site):
    origin.files["/llms-full.txt"] = "\ufeff" + full_text(DIALECTS[name], origin.url).replace("\n", "\r\n")
    inner = [f"/llms-full.txt?page={slug}" for slug in ("start", "routes", "fares", "night-boats")]
    expected = EXPECTED if name in LABELLED else dict(zip(inner, EXPECTED.values(), strict=True))
    assert without_empty_quotes(texts(site("/llms-full.txt"))) == expected


@pytest.mark.parametrize("name", DIALECTS)
@pytest.mark.parametrize("next_fence", ["", "\n\n```\nbare\n```", "\n\n```js\nnamed\n```"])
def test_an_unclosed_fence_ends_with_its_page(name, next_fence, origin, site):
    pages = {"a": ("Alpha", "First."), "b": ("Beta", "```py\nopen"), "c": ("Gamma", "Third." + next_fence)}
    pages["d"] = ("Delta", "Last.")
    publish(origin, full_text(DIALECTS[name], origin.url, pages), pages)
    assert without_empty_quotes(texts(site())) == {
        f"/{p}": f"# {title}\n\n{body}\n" for p, (title, body) in pages.items()
    }


def test_files_sent_inside_an_html_page(origin, site):
    publish(origin, full_text(DIALECTS["headings"]))
    for name in ("/llms.txt", "/llms-full.txt"):
        origin.files[name] = (
            f"<!DOCTYPE html><html><body>\n<pre>{origin.files[name]}</pre><script></script></body></html>"
        )
    assert texts(site()) == EXPECTED


def test_another_order_than_the_index(origin, site):
    publish(origin, full_text(DIALECTS["headings"], pages=dict(reversed(PAGES.items()))))
    assert texts(site()) == EXPECTED


def test_addresses_of_the_host_that_it_was_built_for(origin, site):
    publish(origin, full_text(DIALECTS["source line"], "http://localhost:3000"))
    assert texts(site()) == EXPECTED


THIRD_LEVEL = DIALECTS["rules and third-level headings"]


def test_repeated_titles_pair_by_position(origin, site):
    pages = {f"{part}/{name}": (name.title(), f"{part} {name}") for part in "abc" for name in ("overview", "setup")}
    publish(origin, full_text(THIRD_LEVEL, pages=pages), pages)
    assert texts(site()) == {f"/{path}": f"# {title}\n\n{body}\n" for path, (title, body) in pages.items()}


def test_repeated_titles_are_confirmed_by_their_own_files(origin, site):
    pages = {f"{part}/{name}": (name.title(), f"{part} {name}") for part in "ab" for name in ("overview", "setup")}
    files = {f"/{path}": f"# {title}\n\n{body}\n" for path, (title, body) in pages.items()}
    first, second = list(files.values())[:2], list(files.values())[2:]
    publish(origin, "\n".join(second + first), pages)
    origin.files |= {f"{path}.md": text for path, text in files.items()}
    assert texts(site()) == files


def test_numbered_titles_pair_with_plain_ones(origin, site):
    publish(origin, "".join(f"# {n}. {title}\n\nText {n}.\n\n" for n, (title, _) in enumerate(PAGES.values())))
    assert [text[-3] for text in texts(site()).values()] == list("0123")


@pytest.mark.parametrize(
    ("dialect", "address"),
    [
        ("Page: {url}\n\n{body}\n\n", "/guide/night"),
        ("<!-- BEGIN {path}.md -->\n{body}\n\n", "/llms-full.txt?page=night"),
        ("## {title}\n\n{body}\n\n", "/llms-full.txt?page=night-boats"),
    ],
)
def test_pages_without_any_first_level_heading(dialect, address, origin, site):
    origin.files["/llms-full.txt"] = full_text(dialect, origin.url, {p: (t, f"On {t}.") for p, (t, _) in PAGES.items()})
    found = texts(site("/llms-full.txt"))
    assert len(found) == 4
    assert found[address].endswith("On Night boats.\n")


def test_one_banner_does_not_claim_the_whole_text(origin, site):
    origin.files["/llms-full.txt"] = f"# {origin.url}/ llms-full.txt\n\n" + full_text(DIALECTS["crawler markers"])
    assert list(texts(site("/llms-full.txt")).values()) == list(EXPECTED.values())


@pytest.mark.parametrize(
    "item",
    [
        *("- {title}: {url}", "- {title} ({url})", "1. {title} - {path}", "| {title} | {url} |"),
        *("### {title}\nURL: {url}\n", '<li><a href="{path}">{title}</a></li>', "- [{title}](/#{path})"),
        *("- [{title}][id {title}]\n\n[ID {title}]: {path}\n", "- [{title}]\n\n[{title}]: {url}\n"),
    ],
)
def test_other_ways_to_list_a_page(item, origin, site):
    titles = {f"/{path}.md": title for path, (title, _) in PAGES.items()}
    origin.files = dict.fromkeys(titles, "Text")
    items = [item.format(title=title, path=path, url=origin.url + path) for path, title in titles.items()]
    origin.files["/llms.txt"] = "# Site\n\n> Ferries.\n\n## Docs\n\n" + "\n".join(items)
    pages = collect(site())[1].values()
    assert {info.path: (info.title, document.text) for info, document in pages} == {
        path: (title, "Text\n") for path, title in titles.items()
    }


def test_a_title_like_heading_inside_a_page(origin, site):
    pages = PAGES | {"start": ("Start", "Board.\n\n### Routes\n\nSee the next page.")}
    publish(origin, full_text(THIRD_LEVEL, pages=pages))
    found = texts(site())
    assert found["/start"] == "# Start\n\nBoard.\n\n## Routes\n\nSee the next page.\n"
    assert found["/guide/routes"] == EXPECTED["/guide/routes"]


@pytest.mark.parametrize("inner", ["Aside", "Fares"])
def test_a_rule_and_heading_inside_a_page_are_settled_by_its_file(inner, origin, site):
    body = f"Board.\n\n---\n\n### {inner}\n\nMind the gap."
    publish(origin, full_text(THIRD_LEVEL, pages=PAGES | {"start": ("Start", body)}))
    unsure = texts(site())
    assert "Mind the gap" in unsure[f"/llms-full.txt?page={inner.lower()}"]
    assert unsure["/guide/fares"] == EXPECTED["/guide/fares"]

    origin.files["/start.md"] = f"# Start\n\n{body}\n"
    assert texts(site()) == EXPECTED | {"/start": origin.files["/start.md"]}


@pytest.mark.parametrize("dialect", [THIRD_LEVEL, DIALECTS["headings"]])
def test_a_replaced_page_does_not_take_the_address_of_the_new_one(dialect, origin, site):
    publish(origin, full_text(dialect, pages=PAGES | {"guide/routes": ("Old routes", "Retired.")}))
    found = texts(site())
    assert found["/guide/routes"] == ""
    assert found["/llms-full.txt?page=old-routes"] == "# Old routes\n\nRetired.\n"
    assert found["/guide/fares"] == EXPECTED["/guide/fares"]


def test_a_page_without_a_title_is_not_glued_to_the_one_before(origin, site):
    publish(origin, full_text(DIALECTS["rules and headings"]).replace("# Routes\n\nPick", "Pick"))
    found = texts(site())
    assert found["/start"] == EXPECTED["/start"]
    assert "Pick a route" in found["/llms-full.txt?page=site"]


def test_a_page_without_its_label_is_not_glued_to_the_one_before(origin, site):
    publish(origin, full_text(DIALECTS["source line"], origin.url).replace(f"Source: {origin.url}/guide/fares\n", ""))
    assert texts(site()) == EXPECTED


def test_titles_that_differ_from_the_index_pair_by_description_or_address(origin, site):
    origin.files["/llms.txt"] = index(("Home", "/a.md", "All about the island ferry"), ("Boats", "/night-boats.md"))
    origin.files["/llms-full.txt"] = "# Welcome\n\nAll about the island ferry.\n\n# Night boats\n\nAt ten.\n"
    assert list(texts(site())) == ["/a", "/night-boats"]
    assert len(origin.log) == 2


def test_labels_in_a_pages_own_text_are_not_boundaries(origin, site):
    body = "{h} List\n\nURL: /api/%s\n\nLists them.\n\n{h} Add\n\nURL: /api/%s/new\n\nAdds one."
    pages = {name: (name.title(), body % (name, name)) for name in ("boats", "crews", "ports")}
    publish(origin, full_text(THIRD_LEVEL, pages=pages), pages)
    assert list(texts(site())) == ["/boats", "/crews", "/ports"]
    del origin.files["/llms.txt"]
    origin.files["/alone/llms-full.txt"] = origin.files["/llms-full.txt"]
    assert len(texts(site("/alone/llms-full.txt"))) == 3


def test_dividers_repeats_and_error_pages_are_not_pages(origin, site):
    origin.files["/a/llms-full.txt"] = "<SYSTEM>All docs</SYSTEM>\n\n# Part one\n\n# Use\n\nOne.\n\n# Use\n\nTwo.\n"
    pages = collect(site("/a/llms-full.txt"))[1]
    assert list(pages) == ["/a/llms-full.txt?page=use", "/a/llms-full.txt?page=use-2"]
    lost = {"404": ("404 - Page Not Found", "Try the search.")}
    publish(origin, full_text(DIALECTS["front matter"], origin.url, PAGES | lost) * 2)
    assert texts(site()) == EXPECTED


def test_an_index_of_any_shape():
    parsed = parse_index(
        "Agents: see [the rules](/rules.md) at https://a.test/llms.txt\n\n"
        "## [Guide](/guide)\n\n"
        "- [`a[0]`](/a.md): With [a link](/no.md) inside <!-- hidden -->\n"
        "  * **[B](</b b.md>)** - Bold\n"
        "- No link here\n"
        "### Deeper\n"
        "1. Docs > Part [C](/c.md): Crumbs\n"
        "- Use [D](/d.md) or [E](/e.md).\n"
        "- F: https://a.test/f.md\n"
        "[G](g.md)\n"
        "| [H](/h.md) | Cell |\n"
        "```\n- [Code](/no.md)\n```\n"
    )
    assert [entry[:3] for entry in parsed.entries] == [
        ("/guide", "Guide", ""),
        ("/a.md", "a[0]", "With a link inside"),
        ("/b b.md", "B", "Bold"),
        ("/c.md", "C", "Crumbs"),
        ("/d.md", "D", ""),
        ("/e.md", "E", ""),
        ("https://a.test/f.md", "F", ""),
        ("g.md", "G", ""),
        ("/h.md", "H", "Cell"),
    ]
    assert parsed.entries[-1].section == "Guide › Deeper"


BLOCKS = [
    "{word}",
    "{h} {word}",
    "# {word}",
    "### {word}",
    "---",
    "```\n{word}\n```",
    "```js\n{word}",
    "- [{word}](/x)",
]


@given(st.sampled_from(list(DIALECTS.values())), st.lists(st.lists(st.sampled_from(BLOCKS)), min_size=1), st.booleans())
def test_no_text_is_lost_or_repeated(dialect, layouts, has_index):
    words = [[f"w{page}x{place}y" for place in range(len(blocks) + 1)] for page, blocks in enumerate(layouts)]
    pages = {
        f"p{page}": (
            f"Page {page}",
            "\n\n".join(map(lambda b, w: b.replace("{word}", w), ["{word}", *blocks], words[page])),
        )
        for page, blocks in enumerate(layouts)
    }
    text = full_text(dialect, pages=pages)
    pieces = split(text, [title for title, _ in pages.values()] if has_index else [])
    kept = "\n".join(piece.body for piece in pieces)
    assert all(kept.count(word) == text.count(word) for page in words for word in page)


SCRAPS = [
    *(
        "\n",
        "\n\n",
        "---\n",
        "# ",
        "### ",
        "A",
        "B",
        "```",
        "Source: ",
        "url: ",
        "title: ",
        "https://a.test/",
        "/",
        "a.md",
    ),
    *("<doc>", "</doc>", '<doc title="A">', "- ", "[", "](", ")", " (", "http://[", "<!-- ", " -->", " ", "\x0c", "#"),
]


@given(st.lists(st.sampled_from(SCRAPS), max_size=80).map("".join))
def test_any_text_can_be_split_and_read_as_an_index(text):
    assert all(
        piece.body or piece.title or piece.target for piece in split(text, ["A", "B"], lambda url: ["A"] * ("a" in url))
    )
    assert all("\n" not in entry.title + entry.description for entry in parse_index(text).entries)


def test_links_between_pages_are_not_labels(origin, site):
    paths = list(PAGES)
    for line in ("Previous: /{}.md", "[Read more](/{}.md)"):
        pages = {
            path: (title, f"On {title}.\n\n{line.format(paths[n - 1])}")
            for n, (path, (title, _)) in enumerate(PAGES.items())
        }
        for dialect in (THIRD_LEVEL, DIALECTS["headings"]):
            publish(origin, full_text(dialect, pages=pages), pages)
            found = collect(site(), 0)[1]
            assert [page.document.text.split("\n")[2] for page in found.values()] == [
                f"On {title}." for title, _ in pages.values()
            ]
            assert [page.info.title for page in found.values()] == [title for title, _ in pages.values()]
