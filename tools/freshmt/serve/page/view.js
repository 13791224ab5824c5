// What the views share. Text reaches the page only as text nodes and values, never as HTML.
import { on } from "./api.js";
import { forGood, keepTyping, onOtherTab } from "./storage.js";

export const element = (id) => document.getElementById(id);
export const userName = () => element("user").value.trim() || undefined;
export const counted = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
export const isSubmit = (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey);

export function make(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children.filter(Boolean));
  return made;
}

export function button(label, act) {
  const made = make("button", "", label);
  made.addEventListener("click", act);
  return made;
}

// A screen reader would repeat text that is set again.
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

// Boxes

export function setValue(box, text) {
  if (box.value !== text) box.value = text;
  grow(box);
}

// The box is as high as a hidden copy of its text: see `.growing`.
function grow(box) {
  if (box.matches("textarea")) box.parentElement.dataset.text = box.value;
}

export function empty(box) {
  setValue(box, "");
  keepTyping(box.id, null);
}

document.addEventListener("input", ({ target }) => {
  grow(target);
  if (target.matches("[data-kept]")) keepTyping(target.id, target.value);
});
for (const box of document.querySelectorAll("[data-kept]")) {
  setValue(box, box.value || (forGood.get(box.id) ?? ""));
  onOtherTab((key, text) => key === box.id && setValue(box, text ?? ""));
}

// Languages

const RIGHT_TO_LEFT = ["Adlm", "Arab", "Hebr", "Nkoo", "Rohg", "Syrc", "Thaa"];
const languages = {};

// The language decides the direction: a segment's first letter may be a placeholder's.
function languageOf(code) {
  const lang = code.replaceAll("_", "-");
  try {
    const { script } = new Intl.Locale(lang).maximize();
    const dir = RIGHT_TO_LEFT.includes(script) ? "rtl" : script ? "ltr" : "auto";
    return { lang, dir, name: new Intl.DisplayNames("en", { type: "language" }).of(lang) };
  } catch {
    return { lang, dir: "auto", name: code };
  }
}

export function inLanguage(side, node) {
  const { lang = "", dir = "auto" } = languages[side] ?? {};
  node.dataset.side = side;
  return Object.assign(node, { lang, dir });
}

export function showLanguages(status) {
  for (const side of ["source", "target"]) {
    if (languages[side]?.code === status[side]) continue;
    languages[side] = { code: status[side], ...languageOf(status[side]) };
    for (const node of document.querySelectorAll(`[data-side=${side}]`)) inLanguage(side, node);
    for (const node of document.querySelectorAll(`[data-language=${side}]`)) {
      node.textContent = languages[side].name;
    }
  }
}

// A paragraph of one side's text, with the words that `other` lacks marked.
export function sideText(side, text, other) {
  const words = (whole) => [...new Intl.Segmenter("en", { granularity: "word" }).segment(whole)];
  const shown = inLanguage(side, make("p", "text"));
  const known = other && new Set(words(other).map((word) => word.segment));
  for (const { segment } of known ? words(text) : [{ segment: text }]) {
    const isNew = known && segment.trim() && !known.has(segment);
    shown.append(isNew ? make("mark", "", segment) : segment);
  }
  return shown;
}

// The message. It goes at the next action, and when its cause has passed.

let isPassing = false;

export function say(text = "", { trouble = false, passing = false, label = "", act } = {}) {
  isPassing = passing;
  element("message").textContent = text;
  element("notice").classList.toggle("empty", !text);
  element("notice").classList.toggle("trouble", trouble);
  element("message-close").hidden = !text;
  const onclick = () => attempt(act);
  Object.assign(element("message-action"), { hidden: !label, textContent: label, onclick });
}

export function complain(error) {
  // The form for the key has the same words.
  const isSaid = !element("key-form").hidden && element("key-reason").textContent === error.message;
  say(isSaid ? "" : error.message, { trouble: true, passing: error.passing });
}

export async function attempt(act) {
  say();
  try {
    await act();
  } catch (error) {
    complain(error);
  }
}

element("message-close").addEventListener("click", () => say());
on("ready", () => isPassing && say());

// Lists

const PAGE = 50;
// The server's limit, less the one that tells whether there are more.
const MOST = 999;

// `find(containing, limit)` gives the items. Returns the function that loads the list again.
export function searchList({ noun, find, draw, none }) {
  const [list, search, more] = [`${noun}s`, `${noun}-search`, `more-${noun}s`].map(element);
  let [limit, latest, timer] = [PAGE, 0, null];

  async function load() {
    const [turn, containing] = [++latest, search.value.trim()];
    const found = await find(containing, limit + 1);
    if (turn !== latest) return;
    const place = [...list.children].findIndex((row) => row.contains(document.activeElement));
    list.replaceChildren(...found.slice(0, limit).map(draw));
    (list.children[place] ?? (place < 0 ? null : list.lastChild))?.querySelector("button")?.focus();
    const isCut = found.length > limit;
    more.hidden = !isCut || limit === MOST;
    const nothing = containing ? "Nothing has this text." : none;
    const rest = isCut && more.hidden ? "Search to see the rest." : "";
    setText(element(`${noun}-count`), found.length ? rest : nothing);
  }

  search.addEventListener("input", () => {
    limit = PAGE;
    clearTimeout(timer);
    timer = setTimeout(attempt, 200, load);
  });
  more.addEventListener("click", () => {
    limit = Math.min(2 * limit, MOST);
    attempt(load);
  });
  return load;
}
