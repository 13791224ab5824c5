// The glossary: given terms, and those that corrections suggest.
import { ask } from "./api.js";
import { attempt, button, counted, element, empty, make, say } from "./view.js";
import { searchList, sideText, userName } from "./view.js";

const PATH = "v1/glossary";
const RECEIPTS = { added: "Added", replaced: "Changed", unchanged: "The glossary already has" };

// The marks keep right-to-left text from reordering the sentence round it.
const quoted = (text) => `“\u2068${text}\u2069”`;

async function store({ source, target }, stored = () => {}) {
  const { status } = await ask("POST", PATH, { body: { source, target, user: userName() } });
  stored();
  await loadGlossary();
  say(`${RECEIPTS[status]} ${quoted(source)}.`);
}

async function remove(term) {
  await ask("DELETE", PATH, { query: { source: term.source, user: userName() } });
  await loadGlossary();
  say(`Removed ${quoted(term.source)}.`, { label: "Undo", act: () => store(term) });
}

async function reject(term) {
  await ask("DELETE", `${PATH}/learnt`, { query: { source: term.source } });
  await loadGlossary();
  const act = () => store(term);
  say(`${quoted(term.source)} will not be learnt again.`, { label: "Add it after all", act });
}

function draw(term) {
  const action = (label, act) => button(label, () => attempt(() => act(term)));
  const basis = term.evidence && counted(term.evidence.length, "correction");
  const about = basis
    ? `${term.state === "suggested" ? "Suggested by" : "In use, learnt from"} ${basis}`
    : (term.file ?? term.user);
  const actions = basis
    ? [action("Accept", store), action("Reject", reject)]
    : [action("Remove", remove)];
  return make(
    "li",
    "term",
    sideText("source", term.source),
    term.target ? sideText("target", term.target) : make("p", "text hint", "left untranslated"),
    make("div", "actions", make("p", "hint", about), ...actions),
  );
}

export const loadGlossary = searchList({
  noun: "term",
  async find(containing, limit) {
    const { given, learnt, suggested } = await ask("GET", PATH, { query: { containing, limit } });
    return [...suggested, ...given, ...learnt];
  },
  draw,
  none: "The glossary is empty.",
});

element("term-form").addEventListener("submit", (event) => {
  event.preventDefault();
  const boxes = ["term-source", "term-target"].map(element);
  const [source, target] = boxes.map((box) => box.value);
  const emptyUnlessChanged = () => {
    if (boxes[0].value !== source || boxes[1].value !== target) return;
    boxes.forEach(empty);
    boxes[0].focus();
  };
  attempt(() => store({ source, target }, emptyUnlessChanged));
});
