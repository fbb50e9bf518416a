// The sources, recent changes and gaps. They follow the server for as long as the page is in view.

const FEW_SOURCES = 8;
const MORE_CHANGES = 50;
const POLL_MS = 5000;
const IDLE_POLL_MS = 60_000;
const IDLE_AFTER_MS = 300_000;
const TROUBLE = ["failed", "stale"];

let sources = [];
let offeredTools = [];
let changesWanted = 12;
let mayListGaps = true;
let lastActivity = Date.now();
let nextPoll;

/** Replaces a list only if it differs, so that a poll takes nobody's focus or selection. */
function update(id, ...children) {
  const fresh = element("div", {}, ...children);
  if (fresh.innerHTML !== $(id).innerHTML) $(id).replaceChildren(...fresh.childNodes);
}

function labelled(name, state) {
  const badge = element("span", { className: "state" }, state);
  badge.dataset.state = state;
  return element("div", { className: "row" }, name, badge);
}

function sourceItem({ id, name, state, pages, checked_at: checkedAt, error, problems }) {
  const title = element("strong", {}, name);
  return element(
    "li",
    {},
    labelled(offeredTools.includes("list_docs") ? link({ source: id }, title) : title, state),
    quiet(joined(name !== id && id, pages && counted(pages, "page"), checkedAt && `checked ${ago(checkedAt)}`)),
    ...notes([error, ...problems.slice(0, 2)].filter(Boolean)),
  );
}

function listSources() {
  const wanted = $("source-filter").value.trim().toLowerCase();
  const matching = sources.filter(({ id, name, state }) => `${id} ${name} ${state}`.toLowerCase().includes(wanted));
  const troubled = matching.filter(({ state }) => TROUBLE.includes(state));
  const ordered = sources.length > FEW_SOURCES ? [...new Set([...troubled, ...matching])] : matching;
  const none = sources.length ? "None matches." : "None yet. Name a package above, or run docshelf init.";
  $("source-filter").hidden = sources.length <= FEW_SOURCES;
  $("source-count").textContent = joined(sources.length, troubled.length && `${troubled.length} failing`);
  update("sources", ...(ordered.length ? ordered.map(sourceItem) : [element("li", {}, none)]));
}

async function loadSources() {
  ({ sources, tools: offeredTools } = await get("page/sources"));
  listSources();
  update("source-ids", ...sources.map(({ id, name }) => new Option(name, id)));
}

function changeItem({ source, kind, title, url, at, sections }) {
  const name = kind === "removed" ? element("s", {}, title) : link({ read: url }, title);
  const facts = quiet(joined(source, ago(at), ...sections));
  if (kind === "edited") facts.append(" · ", link({ diff: url }, "diff"));
  return element("li", {}, labelled(name, kind), facts);
}

async function loadChanges() {
  $("recent").hidden = !offeredTools.includes("get_changes") || !sources.length;
  if ($("recent").hidden) return;
  try {
    const recent = await get("page/views/get_changes", { limit: changesWanted });
    const since = new Date(recent.since * 1000).toLocaleDateString("en", { dateStyle: "medium", timeZone: "UTC" });
    const tally = quiet(`${recent.total ? counted(recent.total, "change") : "None"} seen since ${since}`);
    update("changes", ...notes(recent.notes), tally, element("ul", {}, ...recent.changes.map(changeItem)));
    $("more-changes").hidden = recent.changes.length >= recent.total;
  } catch (error) {
    update("changes", ...notes([error.message]));
  }
}

function gapItem({ source, searches, gaps }) {
  const queries = gaps.slice(0, 10).map(({ query, searches }) => quiet(joined(query, searches > 1 && `${searches}×`)));
  return element("li", {}, labelled(element("strong", {}, source), `${searches} unanswered`), ...queries);
}

/** Gaps are only for those who may change things, so a refusal is no problem to report. */
async function loadGaps() {
  if (!mayListGaps) return;
  const found = await get("gaps").catch(() => ({}));
  mayListGaps = Boolean(found.recording);
  $("gap-card").hidden = !found.recording;
  const items = (found.sources ?? []).map(gapItem);
  update("gaps", ...(items.length ? items : [element("li", {}, "Every search found something.")]));
}

/** Asking for the changes has the server check its sources, so their states are asked for after that. */
async function poll() {
  clearTimeout(nextPoll);
  if (!document.hidden && $("unlock").hidden) {
    await loadChanges();
    await Promise.all([loadSources(), loadGaps()]).catch((error) => {
      if (error.status === 401) report(error);
      else $("source-count").textContent = error.message;
    });
  }
  clearTimeout(nextPoll);
  nextPoll = setTimeout(poll, Date.now() - lastActivity > IDLE_AFTER_MS ? IDLE_POLL_MS : POLL_MS);
}

$("source-filter").oninput = listSources;
$("more-changes").onclick = () => {
  changesWanted += MORE_CHANGES;
  loadChanges();
};
document.addEventListener("visibilitychange", poll);
for (const type of ["pointerdown", "keydown"]) addEventListener(type, () => (lastActivity = Date.now()));
