// The main column. Each view says what to fetch for a route, and shows it. `show` returns the tab's title.

const VIEWS = [
  {
    id: "reader",
    fits: (route) => route.read,
    load: (route) => get("page/views/read_doc", { url: route.read, offset: route.offset }),
    show: showPage,
  },
  {
    id: "differences",
    fits: (route) => route.diff || route.from || route.to,
    load: ({ source, from, to, diff, offset }) =>
      get("page/views/get_changes", { source, fromVersion: from, toVersion: to, url: diff, offset }),
    show: showDifferences,
  },
  {
    id: "results",
    fits: (route) => route.q,
    load: (route) => get("page/views/search_docs", { query: route.q, source: route.source }),
    show: showResults,
  },
  {
    id: "contents",
    fits: (route) => route.source,
    load: (route) => get("page/views/list_docs", { source: route.source, offset: route.offset }),
    show: showContents,
  },
  { id: "connect", fits: () => true, load: async () => ({}), show: () => "" },
];

function showResults(answer, route) {
  const failures = answer.failedSources.map(({ source, reason }) => `Not loaded from ${source}: ${reason}`);
  $("search-notes").replaceChildren(...notes(answer.notes), ...notes(failures));
  $("hits").replaceChildren(...answer.results.map((page) => hit(page, answer)));
  $("answer").textContent = answer.text;
  $("answer-size").textContent = counted(answer.text.length, "character");
  const found = answer.results.length ? counted(answer.results.length, "page") : "No page matches";
  $("found").textContent = joined(found, `checked ${answer.checked}`);
  return route.q;
}

function hit(page, answer) {
  const passages = answer.excerpts.filter(({ url }) => url === page.url).map(({ heading, anchor, html }) => {
    const quote = prose("blockquote", html, page.url, heading.split(" › ").at(-1) || page.title);
    const words = quote.querySelector("p, li, pre")?.textContent.trim().slice(0, 40);
    return { heading, quote, route: readerRoute(anchor ? `${page.url}#${anchor}` : page.url, { at: words }) };
  });
  const quoted = passages.flatMap(({ heading, quote, route }) => [
    heading && element("h3", {}, link(route, heading)),
    quote,
  ]);
  return element(
    "li",
    { className: "card" },
    element("h2", {}, link(passages[0]?.route ?? readerRoute(page.url), page.title)),
    quiet(joined([page.source, page.section].filter(Boolean).join(" › "), answer.creditOf[page.source])),
    ...(quoted.length ? quoted : [page.description]),
  );
}

function showPage(page, route) {
  const title = page.entry?.name ?? page.title;
  $("reader-title").textContent = title;
  $("provenance").textContent = joined(page.entry?.kind, page.provenance);
  $("reader-notes").replaceChildren(...notes(page.notes));
  $("back").href = hashOf(route.q ? readerRoute("") : { source: page.source });
  $("back").textContent = route.q ? "← Back to the results" : `← All of ${page.source}`;
  Object.assign($("whole-page"), { href: hashOf(readerRoute(page.url)), hidden: !page.isSection && !route.offset });
  const original = parseUrl(page.url);
  Object.assign($("original"), { href: isOnWeb(original) ? original : "#", hidden: !isOnWeb(original) });
  $("outline").hidden = page.headings.length < 2;
  $("headings").replaceChildren(
    ...page.headings.map(({ level, title, anchor }) =>
      element("li", { className: `level-${level}` }, link(readerRoute(`${page.url}#${anchor}`), title)),
    ),
  );
  $("document").replaceChildren(prose("div", page.html, page.url, title), ...nextPart(route, page.nextOffset));
  return title;
}

function showContents(listed, route) {
  $("contents-title").textContent = listed.name;
  $("contents-facts").textContent = joined(counted(listed.total, "page"), listed.credit, `checked ${listed.checked}`);
  $("contents-notes").replaceChildren(...notes(listed.notes));
  $("compare").hidden = !offeredTools.includes("get_changes");
  $("from-version").value = listed.version;
  const rows = listed.pages.flatMap((page, position) => [
    page.section && page.section !== listed.pages[position - 1]?.section && element("h3", {}, page.section),
    element("p", {}, link({ source: route.source, read: page.url }, page.title), page.description && " — ", page.description),
  ]);
  $("pages").replaceChildren(...rows.filter(Boolean), ...nextPart(route, listed.nextOffset));
  return listed.name;
}

function showDifferences({ html, text, nextOffset }, route) {
  const versions = `from ${route.from ?? "the version in use"} to ${route.to ?? "the newest"}`;
  const title = route.diff ? "What changed on a page" : `${route.source} ${versions}`;
  $("differences-title").textContent = title;
  const body = route.diff ? element("pre", {}, ...text.split(/(?=\n)/).map(diffLine)) : prose("div", html);
  $("difference-list").replaceChildren(body, ...nextPart(route, nextOffset));
  return title;
}

const diffLine = (line) => element("span", { className: { "+": "added", "-": "removed" }[line[1]] ?? "" }, line);

function nextPart(route, offset) {
  return offset ? [element("p", { className: "next" }, link({ ...route, at: "", offset }, "Next part →"))] : [];
}

/** The only place that takes markup. The server has sanitised it, and the Content-Security-Policy stands behind. */
function prose(tag, html, base, shownTitle) {
  const made = element(tag, { className: "prose", innerHTML: html });
  const first = made.firstElementChild;
  if (first?.matches("h1, h2, h3, h4, h5, h6") && first.textContent === shownTitle) first.remove();
  for (const each of made.querySelectorAll("a[href]")) {
    if (each.closest(".footnote-reference")) aimAtFootnote(each, made);
    else aim(each, base);
  }
  // An excerpt can hold a table's rows without its header.
  for (const each of made.querySelectorAll("p")) each.classList.toggle("rows", each.textContent.startsWith("|"));
  return made;
}

/** A link within the sources stays in the reader, and any other opens beside it. */
function aim(anchor, base) {
  const url = parseUrl(anchor.getAttribute("href"), base);
  const origins = [base, ...sources.map(({ place }) => place)].map((address) => parseUrl(address)?.origin);
  if (!url) anchor.removeAttribute("href");
  else if (isOnWeb(url) && !origins.includes(url.origin)) Object.assign(anchor, { href: url, target: "_blank" });
  else anchor.href = hashOf(readerRoute(url.href));
}

function aimAtFootnote(anchor, container) {
  anchor.onclick = (event) => {
    event.preventDefault();
    const labels = [...container.querySelectorAll(".footnote-definition-label")];
    labels.find((label) => label.textContent === anchor.textContent)?.scrollIntoView({ block: "center" });
  };
}

function showClients({ version, url, clients }) {
  $("version").textContent = `docshelf ${version}`;
  $("endpoint").textContent = url;
  const choices = clients.map((client) => {
    const onchange = () => {
      $("client-file").textContent = client.file;
      $("snippet").textContent = client.http;
      $("stdio-snippet").textContent = client.stdio;
      $("copy").textContent = "Copy";
    };
    return element("label", {}, element("input", { type: "radio", name: "client", onchange }), client.name);
  });
  $("clients").replaceChildren(...choices);
  choices[0].control.click();
}
