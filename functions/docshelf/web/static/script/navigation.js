// Moving between views. The history's state keeps each entry's scroll position and focus.

const PACKAGE_FIRST = /^((?:pypi|npm):\S+)\s*(.*)$/is;
const SAVE_AFTER_MS = 200;

let latestVisit = 0;
let shownHash = null;
let nextSave;

const focusable = () => [...document.querySelectorAll("#search *, .view:not([hidden]) :is(a, [tabindex])")];

function savePosition() {
  if (shownHash !== location.hash) return;
  history.replaceState({ top: scrollY, focus: focusable().indexOf(document.activeElement) }, "");
}

/** Fetches a view before anything changes, so that a failure leaves the visitor where they were. */
async function visit(hash, { isNew }) {
  if (!$("unlock").hidden) return;
  const route = routeOf(hash);
  const view = VIEWS.find(({ fits }) => fits(route));
  const thisVisit = ++latestVisit;
  $("activity").textContent = "Loading…";
  let answer, problem;
  try {
    answer = await view.load(route);
  } catch (error) {
    problem = error;
  }
  if (thisVisit !== latestVisit) return;
  $("activity").textContent = "";
  report(problem, route.read);
  if (problem) return;
  if (isNew && hash !== (location.hash || "#")) {
    savePosition();
    history.pushState(null, "", hash);
  }
  const saved = isNew ? null : history.state;
  shownHash = location.hash;
  $("query").value = route.q ?? "";
  $("source").value = route.source ?? "";
  document.title = joined(view.show(answer, route), "docshelf");
  showOnly(view.id);
  if (saved) restorePosition(saved);
  else arrive(view.id, route.at);
}

function restorePosition({ top, focus }) {
  focusable()[focus]?.focus({ preventScroll: true });
  scrollTo(0, top);
}

/** Goes to the top of a view, or to the passage that starts with these words. */
function arrive(view, words) {
  $(view).querySelector("h2[tabindex]")?.focus({ preventScroll: true });
  scrollTo(0, 0);
  const passage = words && [...$("document").querySelectorAll("p, li, pre")].find((each) => each.textContent.includes(words));
  if (!passage) return;
  passage.classList.add("passage");
  if (passage.getBoundingClientRect().top > innerHeight / 2) passage.scrollIntoView();
}

/** A package may stand in front of the query, as in "pypi:httpx@0.27.2 timeouts". */
function search() {
  const typed = $("query").value.trim();
  const [, source, q] = typed.match(PACKAGE_FIRST) ?? [null, $("source").value.trim(), typed];
  visit(hashOf({ q, source }), { isNew: true });
}

async function openShelf() {
  await loadSources();
  $("unlock").hidden = true;
  $("shelf").hidden = false;
  $("search").hidden = !offeredTools.includes("search_docs");
  poll();
  await visit(location.hash, { isNew: false });
}

async function start() {
  try {
    const server = await get("page/open/clients", { base: new URL(".", location).href });
    showClients(server);
    if (server.needsToken && !sessionStorage.getItem(TOKEN_KEY)) askForToken();
    else await openShelf();
  } catch (error) {
    report(error);
    if (error.retryAfter) setTimeout(start, error.retryAfter * 1000);
  }
}

function onSubmit(id, handler) {
  $(id).onsubmit = (event) => {
    event.preventDefault();
    handler();
  };
}

onSubmit("search", search);
$("source").onchange = search;

onSubmit("compare", () => {
  const route = { source: $("source").value, from: $("from-version").value.trim(), to: $("to-version").value.trim() };
  visit(hashOf(route), { isNew: true });
});

onSubmit("unlock", () => {
  sessionStorage.setItem(TOKEN_KEY, $("token").value.trim().replace(/[^!-~]/g, "?")); // A header takes only ASCII.
  $("token").value = "";
  mayListGaps = true;
  openShelf().then(() => $("query").focus(), report);
});

$("dismiss").onclick = () => report(null);

$("copy").onclick = async () => {
  try {
    await navigator.clipboard.writeText($("snippet").textContent);
    $("copy").textContent = "Copied";
  } catch {
    getSelection().selectAllChildren($("snippet")); // Plain HTTP has no clipboard, except on localhost.
  }
};

addEventListener("click", (event) => {
  const hash = event.target.closest("a")?.getAttribute("href");
  const wantsNewTab = event.ctrlKey || event.metaKey || event.shiftKey;
  if (!hash?.startsWith("#") || wantsNewTab || event.defaultPrevented) return;
  event.preventDefault();
  visit(hash, { isNew: true });
});

addEventListener("keydown", (event) => {
  if (event.key === "/" && !event.target.matches("input:not([type=radio])")) {
    event.preventDefault();
    $("query").select();
    $("query").focus();
  }
});

// Browsers limit how often the history may be written, so it is saved once the visitor pauses.
for (const type of ["scroll", "focusin"]) {
  addEventListener(type, () => {
    clearTimeout(nextSave);
    nextSave = setTimeout(savePosition, SAVE_AFTER_MS);
  });
}
addEventListener("beforeunload", savePosition);
addEventListener("popstate", () => visit(location.hash, { isNew: false }));
history.scrollRestoration = "manual";
start();
