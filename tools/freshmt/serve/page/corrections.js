// The list of corrections, and what a segment shares with it: undoing one, and letting it back.
import { ask, tell } from "./api.js";
import { attempt, button, make, say, searchList, sideText } from "./view.js";

export function explain({ state, reason }) {
  return {
    "in force": "In force.",
    replaced: "Replaced by another with the same source.",
    "set aside": `Set aside, and not used: ${reason}.`,
    retracted: "Undone. It stays out until it is restored.",
    refused: "Not used: the gate refused its batch.",
    quarantined: "Not used: a rollback took its batch out.",
  }[state];
}

async function change(edit, method, path, query) {
  const { edits } = await ask(method, `v1/post-edits/${edit.number}${path}`, { query });
  tell("edited", edit.source);
  return edits[0];
}

export const undo = (edit) => change(edit, "DELETE", "", { undo: true });

export async function readmit(edit) {
  const after = await change(edit, "POST", "/readmit");
  if (after.state === "set aside") {
    throw new Error(`This cannot be overruled: ${after.reason}. Save a mended translation.`);
  }
  if (after.state === "retracted") {
    throw new Error(`Its whole batch is retracted, until "freshmt readmit ${after.batch}" is run.`);
  }
  return after;
}

export const READMIT_LABELS = { retracted: "Restore", "set aside": "Use anyway" };

export const folded = (text) => text.normalize().trim().replace(/\s+/g, " ").toLowerCase();

const findEdits = async (query) => (await ask("GET", "v1/post-edits", { query })).edits;

export async function numbered(number) {
  const [edit] = await findEdits({ below: number + 1, limit: 1 });
  return edit?.number === number ? edit : null;
}

// The one that keeps this pair out.
export async function retracted({ source, target }) {
  const containing = [...source].slice(0, 200).join("");
  const isSame = (one) =>
    folded(one.source) === folded(source) && folded(one.target) === folded(target);
  const found = (await findEdits({ containing, limit: 1000 })).filter(
    (one) => one.state === "retracted",
  );
  const edit = found.find((one) => isSame(one) && one.target === target) ?? found.find(isSame);
  if (!edit) throw new Error('It was erased, or only "freshmt readmit" can find it.');
  return edit;
}

const WHEN = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

function draw(edit) {
  const label = READMIT_LABELS[edit.state];
  const act = async () => {
    const after = await (label ? readmit : undo)(edit);
    await loadCorrections();
    if (label) say(`Number ${edit.number} is back. ${explain(after)}`);
    else say(`Number ${edit.number} is undone.`);
  };
  const about = [`No. ${edit.number}`, WHEN.format(new Date(edit.time)), edit.user, edit.document];
  const row = make(
    "li",
    "",
    make("div", "sides", sideText("source", edit.source), sideText("target", edit.target, edit.mt)),
    make(
      "div",
      "sides",
      make("p", "about", ...about.map((text) => text && make("bdi", "", text))),
      make(
        "div",
        "actions",
        make("p", "outcome", explain(edit)),
        button(label ?? "Undo", () => attempt(act)),
      ),
    ),
  );
  row.dataset.state = edit.state;
  return row;
}

export const loadCorrections = searchList({
  noun: "edit",
  find: (containing, limit) => findEdits({ containing, limit }),
  draw,
  none: "There are no corrections yet.",
});
