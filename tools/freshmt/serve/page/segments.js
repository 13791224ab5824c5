// The desk: text becomes segments, which are translated one after another.
import { on } from "./api.js";
import { folded } from "./corrections.js";
import { Segment } from "./segment.js";
import { forGood, forTab, onOtherTab } from "./storage.js";
import { attempt, counted, element, empty, isSubmit, say, setText } from "./view.js";

const KEY = "segment:";
const MOST_LINES = 500;

const [list, text] = ["segments", "text"].map(element);
const segments = [];
// Unknown until the server answers. At `/`, another key may lead to another client's project.
let project;
const belongs = (data) => data.project === undefined || data.project === project;

function showProgress() {
  const [saved, typed] = ["isSaved", "hasTyping"].map(
    (is) => segments.filter((one) => one[is]).length,
  );
  element("desk").hidden = !segments.length;
  const unsaved = typed ? `, ${typed} edited and not saved` : "";
  setText(
    element("progress"),
    `${saved} of ${counted(segments.length, "segment")} saved${unsaved}.`,
  );
}

// The newest text comes first, with its lines in their order.
function place(data) {
  const segment = new Segment(data, { onChange: showProgress, onSaved: goOn, onRemove: removeOne });
  const later = segments.find((one) => one.data.order > data.order);
  list.insertBefore(segment.node, later?.node ?? null);
  segments.splice(later ? segments.indexOf(later) : segments.length, 0, segment);
  return segment;
}

function takeOff(segment) {
  segment.isGone = true;
  segment.node.remove();
  segments.splice(segments.indexOf(segment), 1);
  showProgress();
}

function remove(gone, message) {
  for (const segment of gone) {
    segment.forget();
    takeOff(segment);
  }
  const act = () => gone.forEach(({ data }) => belongs(data) && place(data).update());
  say(message, gone.length ? { label: "Put back", act } : {});
}

function removeOne(segment) {
  if (segment.hasTyping && !confirm("Remove this segment, with its unsaved text?")) return;
  const next = segments[segments.indexOf(segment) + 1];
  remove([segment], "Removed the segment from this page.");
  (next?.parts.remove ?? text).focus();
}

// The next draft is made again, since the engine has just learnt something.
async function goOn(segment, moveFocus) {
  const next = segments[segments.indexOf(segment) + 1];
  if (next?.isUntouched) await next.translate({ offer: false });
  if (moveFocus && segment.isSaved && document.activeElement === segment.parts.target) {
    (next?.parts.target ?? text).focus();
  }
}

let isTranslating = false;

async function translateWaiting() {
  const waits = ({ data, error, doing }) => !data.draft && !data.target && !error && !doing;
  if (isTranslating) return;
  isTranslating = true;
  for (let next; (next = segments.find(waits));) {
    await next.translate();
    if (next.error?.passing) break;
  }
  isTranslating = false;
}

function addText() {
  const lines = text.value
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);
  if (!lines.length) throw new Error("Type or paste some text first.");
  if (lines.length > MOST_LINES) {
    throw new Error(
      `That is ${counted(lines.length, "line")}, and the limit is ${MOST_LINES}. Use Files.`,
    );
  }
  const first = Math.min(-Date.now() * MOST_LINES, (segments[0]?.data.order ?? 0) - MOST_LINES);
  for (const [line, source] of lines.entries()) {
    const order = first + line;
    place({ key: KEY + order, order, project, source, target: "", offers: [] }).update();
  }
  empty(text);
  segments[0].parts.target.focus();
  translateWaiting();
}

function copy() {
  // Browsers offer `navigator.clipboard` only over HTTPS and on localhost.
  const fill = (event) => {
    event.clipboardData.setData("text/plain", segments.map((one) => one.data.target).join("\n"));
    event.preventDefault();
  };
  document.addEventListener("copy", fill);
  const isCopied = document.execCommand("copy");
  document.removeEventListener("copy", fill);
  if (!isCopied) throw new Error("This browser does not let the page copy.");
  say(`Copied ${counted(segments.length, "translation")}.`);
}

element("text-form").addEventListener("submit", (event) => {
  event.preventDefault();
  attempt(addText);
});
text.addEventListener("keydown", (event) => isSubmit(event) && attempt(addText));
text.addEventListener("input", () => say());
element("copy").addEventListener("click", () => attempt(copy));
element("clear").addEventListener("click", () => {
  const gone = segments.filter((one) => !one.hasTyping);
  const stays = gone.length < segments.length ? " Those with unsaved text stay." : "";
  remove(gone, `Cleared ${counted(gone.length, "segment")}.${stays}`);
  text.focus();
});
list.addEventListener("keydown", (event) => {
  const step = event.altKey && { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step) return;
  event.preventDefault();
  const here = segments.findIndex((one) => one.node.contains(event.target));
  (segments[here + step]?.parts.target ?? (step < 0 ? text : null))?.focus();
});

function showKept() {
  segments.filter((one) => !belongs(one.data)).forEach(takeOff);
  const kept = [...forTab.all(KEY), ...forGood.all(KEY)].filter((data) => data && belongs(data));
  const missing = new Map(kept.map((data) => [data.key, data]));
  for (const { data } of segments) missing.delete(data.key);
  missing.forEach((data) => place(data));
  showProgress();
}

on("ready", (name) => {
  project = name;
  showKept();
  for (const segment of segments.filter((one) => !one.data.project)) segment.update({ project });
  for (const segment of segments.filter((one) => one.error?.passing)) {
    segment.error = null;
    segment.draw();
  }
  translateWaiting();
});
on("edited", (source) => {
  const isSame = ({ data }) => data.saved && folded(data.saved.source) === folded(source);
  segments.filter(isSame).forEach((segment) => segment.checkSaved());
});
onOtherTab((key, data) => {
  if (!key.startsWith(KEY)) return;
  const segment = segments.find((one) => one.data.key === key);
  if (!data || !belongs(data)) return segment && takeOff(segment);
  Object.assign(segment ?? place(data), { data }).draw();
  showProgress();
});

showKept();
