// The server joins the files of this folder into one script. It is not a module, because a module is fetched with
// an Origin header, which a server behind a proxy cannot know as its own.
"use strict";

const TOKEN_KEY = "docshelf-token";
const UNITS = [["day", 86400], ["hour", 3600], ["minute", 60]];
const $ = (id) => document.getElementById(id);

/** Strings among the children become text, never markup. */
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

const quiet = (text) => element("p", { className: "quiet" }, text);
const notes = (texts = []) => texts.map((text) => element("p", { className: "note" }, text));
const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
const joined = (...facts) => facts.filter(Boolean).join(" · ");

// Where the visitor is stands after the "#", so that Back and bookmarks work.
const routeOf = (hash) => Object.fromEntries(new URLSearchParams(hash.slice(1)));
const hashOf = (route) => `#${new URLSearchParams(Object.entries(route).filter(([, value]) => value))}`;
const link = (route, ...children) => element("a", { href: hashOf(route) }, ...children);

/** The route to a page. It keeps the search that led there. */
function readerRoute(url, more = {}) {
  const { q, source } = routeOf(location.hash);
  return { q, source, read: url, ...more };
}

function ago(timestamp) {
  const seconds = Date.now() / 1000 - timestamp;
  const [unit, size] = UNITS.find(([, size]) => seconds >= size) ?? [];
  return unit ? `${counted(Math.floor(seconds / size), unit)} ago` : "just now";
}

/** Null for text that is no address. Safari has no URL.parse before version 18. */
function parseUrl(text, base) {
  try {
    return new URL(text, base);
  } catch {
    return null;
  }
}

const isOnWeb = (url) => url?.protocol === "https:" || url?.protocol === "http:";

/** Only GET, which needs no CORS setting behind any proxy. A failure is thrown with its status. */
async function get(path, query = {}) {
  const token = sessionStorage.getItem(TOKEN_KEY);
  const headers = token ? { Authorization: `Bearer ${token}` } : {};
  const given = new URLSearchParams(Object.entries(query).filter(([, value]) => value));
  const response = await fetch(`${path}?${given}`, { headers }).catch(() => {
    throw new Error("The server cannot be reached.");
  });
  const body = await response.json().catch(() => ({}));
  if (response.ok) return body;
  const error = new Error(body.error ?? `The server answered HTTP ${response.status}.`);
  throw Object.assign(error, { status: response.status, retryAfter: Number(response.headers.get("Retry-After")) });
}

/** Shows a failure where it is in view, with a link to the address that could not be read. Null hides it. */
function report(error, address) {
  let message = error?.message ?? "";
  if (error?.status === 401) {
    sessionStorage.removeItem(TOKEN_KEY);
    askForToken();
    message = "That is not this server’s token.";
  }
  const url = parseUrl(address);
  $("problem").hidden = !error;
  $("problem-text").textContent = message;
  Object.assign($("problem-link"), { href: isOnWeb(url) ? url : "#", hidden: !isOnWeb(url) });
}

function askForToken() {
  for (const id of ["search", "shelf"]) $(id).hidden = true;
  showOnly("connect");
  $("unlock").hidden = false;
  $("token").focus();
}

function showOnly(view) {
  for (const section of document.querySelectorAll(".view")) section.hidden = section.id !== view;
}
