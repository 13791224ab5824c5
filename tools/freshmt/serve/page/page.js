// The frame: the views, the server's status and the key.
import { askQuietly, on, tell, useKey } from "./api.js";
import { loadCorrections } from "./corrections.js";
import "./files.js";
import { loadGlossary } from "./glossary.js";
import { titles } from "./segment.js";
import "./segments.js";
import { forTab } from "./storage.js";
import { complain, element, say, setText, showLanguages } from "./view.js";

const LOADERS = { corrections: loadCorrections, glossary: loadGlossary };
const [engine, keyForm, key] = ["engine", "key-form", "key"].map(element);

const views = [...document.querySelectorAll("[data-view]")];
const current = () => views.find((one) => `#${one.dataset.view}` === location.hash) ?? views[0];
const load = () => LOADERS[current().dataset.view]?.().catch(complain);

function showView() {
  for (const view of views) {
    view.hidden = view !== current();
    const tab = document.querySelector(`.tabs [href="#${view.dataset.view}"]`);
    tab.setAttribute("aria-current", view.hidden ? "false" : "page");
  }
}

// What was served at the last look; null once the server has failed to answer, or the key is new.
let seen = null;

function showLive(text, serving) {
  setText(element("live"), text);
  element("live").classList.toggle("serving", serving);
}

function showStatus(status) {
  const engines = Object.entries(status.engines);
  // Among many projects, an engine is loaded only when it is asked for.
  const releaseOf = (one) => one.serving ?? (one.failed ? null : one.live);
  const served = engines.filter(([, one]) => releaseOf(one));
  const releases = served.map(([, one]) => releaseOf(one)).join(", ");
  showLive(releases ? `Live: ${releases}` : "No release is being served", served.length > 0);
  showLanguages(status);
  const failed = engines.map(([, one]) => one.failed).find(Boolean);
  element("failure").hidden = !failed;
  if (failed) setText(element("failure"), `${failed.release} did not start: ${failed.cause}`);
  if (seen?.releases === releases && seen.project === status.project) return;
  seen = { releases, project: status.project };
  element("project").textContent = status.project;
  document.title = `${status.project} · freshmt`;
  Object.assign(titles, status.titles);
  const names = served.length ? served.map(([name]) => name) : [status.engine];
  engine.replaceChildren(...names.map((name) => new Option(status.titles[name], name)));
  engine.value = [forTab.get("engine"), status.engine, ...names].find((one) => names.includes(one));
  engine.hidden = names.length < 2;
  tell("ready", status.project);
}

async function refresh() {
  try {
    showStatus(await askQuietly("GET", "v1/status", { signal: AbortSignal.timeout(10_000) }));
  } catch (error) {
    seen = null;
    showLive(error.status === 401 ? "Needs a key" : error.message, false);
  }
}

async function follow() {
  if (!document.hidden || seen === null) await refresh();
  setTimeout(follow, 2000);
}

on("refused", (reason) => {
  setText(element("key-reason"), reason);
  if (!keyForm.hidden) return;
  keyForm.hidden = false;
  // What someone is typing must not go on into the key.
  if (!document.activeElement.value) key.focus();
});
keyForm.addEventListener("submit", (event) => {
  event.preventDefault();
  useKey(key.value);
  [key.value, keyForm.hidden, seen] = ["", true, null];
  refresh();
});
element("key-close").addEventListener("click", () => (keyForm.hidden = true));

// A double click's second half would fall on whatever has taken the button's place.
addEventListener(
  "click",
  (event) => {
    if (event.detail < 2 || !event.target.closest("button")) return;
    event.preventDefault();
    event.stopPropagation();
  },
  { capture: true },
);

on("unanswered", () => (seen = null));
on("busy", (isBusy) => (element("busy").hidden = !isBusy));
on("ready", load);
engine.addEventListener("change", () => forTab.set("engine", engine.value));
addEventListener("hashchange", () => {
  say();
  showView();
  load();
});

showView();
if (!element("text").closest("[hidden]")) element("text").focus();
follow();
