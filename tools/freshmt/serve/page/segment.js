// One segment on the desk. Only its user replaces what was typed: all else is offered beside it.
import { ask, askQuietly, tell } from "./api.js";
import { READMIT_LABELS, explain, numbered, readmit, retracted, undo } from "./corrections.js";
import { forTab, keepTyping } from "./storage.js";
import { button, element, inLanguage, isSubmit, make, say } from "./view.js";
import { setText, setValue, sideText, userName } from "./view.js";

// What to call each engine, once the server has said.
export const titles = {};

const RECEIPTS = {
  added: "Saved.",
  replaced: "Saved in place of the earlier translation.",
  unchanged: "Saved already.",
  retracted: "Not saved: this same correction was undone, so it stays out.",
};
const STATES = { set_aside: "set aside", retracted: "retracted" };
const PARTS = ["source", "target", "about", "state", "cure", "save", "again", "remove", "offers"];

export class Segment {
  // `data` is all that is kept:
  //   key, order, project, source, target;
  //   draft: {source, text, origin, label, repairs, terms}, what the target was edited from;
  //   offers: [{text, label, draft}], translations that wait beside it;
  //   saved: {source, target, status, state, reason, number}, the last that was sent.
  constructor(data, { onChange, onSaved, onRemove }) {
    Object.assign(this, { data, onChange, onSaved, matches: null, error: null, turn: 0 });
    this.node = element("segment").content.firstElementChild.cloneNode(true);
    const parts = Object.fromEntries(PARTS.map((one) => [one, this.node.querySelector(`.${one}`)]));
    this.parts = parts;
    for (const side of ["source", "target"]) {
      inLanguage(side, parts[side]).addEventListener("input", () => {
        this.error = null;
        if (side === "source") this.matches = [];
        this.update({ [side]: parts[side].value });
      });
    }
    parts.source.addEventListener("keydown", (event) => isSubmit(event) && this.translate());
    parts.target.addEventListener("keydown", (event) => isSubmit(event) && this.save(true));
    parts.target.addEventListener("focus", () => this.matches ?? this.findMatches());
    parts.again.addEventListener("click", () => this.translate());
    parts.save.addEventListener("click", () => this.save(false));
    parts.cure.addEventListener("click", () => this.undoOrReadmit());
    parts.remove.addEventListener("click", () => onRemove(this));
    this.draw();
  }

  // What the server said of the text as it now stands.
  get receipt() {
    const { saved, source, target } = this.data;
    return saved?.source === source && saved.target === target ? saved : null;
  }

  get isSaved() {
    return ["in force", "replaced"].includes(this.receipt?.state);
  }

  get isEdited() {
    return this.data.target !== (this.data.draft?.text ?? "") && this.data.target !== "";
  }

  get hasTyping() {
    return (this.isEdited && !this.isSaved) || this.data.offers.some((one) => one.typed);
  }

  get isUntouched() {
    return !this.isEdited && !this.data.saved && this.data.draft?.origin !== "fuzzy";
  }

  update(changes = {}) {
    Object.assign(this.data, changes);
    // What the server has need not outlast the tab.
    const isDone = this.isSaved && !this.hasTyping;
    keepTyping(this.data.key, isDone ? null : this.data);
    if (isDone) forTab.set(this.data.key, this.data);
    else forTab.remove(this.data.key);
    this.draw();
    this.onChange();
  }

  forget() {
    keepTyping(this.data.key, null);
    forTab.remove(this.data.key);
  }

  // Shows `doing` meanwhile, and any error afterwards. Gives whether it went well.
  async work(doing, act) {
    Object.assign(this, { doing, error: null });
    this.draw();
    let error = null;
    await act().catch((caught) => (error = caught));
    if (this.doing === doing) this.doing = null;
    this.error = error;
    if (!this.isGone) this.update();
    return !error;
  }

  translate({ offer = true } = {}) {
    const { source, target } = this.data;
    const [engine, turn] = [element("engine").value || undefined, ++this.turn];
    return this.work("Translating…", async () => {
      if (!source.trim()) throw new Error("Type a source first.");
      const answer = await ask("POST", "v1/translate", { body: { text: source, engine } });
      if (turn !== this.turn) return;
      const [{ text, from_memory: isRecalled, repairs, terms }] = answer.translations;
      const label = isRecalled ? "Memory" : `${titles[engine] ?? "MT"} · ${answer.release}`;
      const draft = { source, text, origin: isRecalled ? "memory" : engine, label, repairs, terms };
      const isAsAsked = source === this.data.source && target === this.data.target;
      if (isAsAsked && !this.isEdited && !this.isSaved) {
        Object.assign(this.data, { target: text, draft });
      } else if (offer && source === this.data.source) {
        const others = this.data.offers.filter((one) => one.typed || one.label !== label);
        this.data.offers = [{ text, label, draft }, ...others];
      }
      this.findMatches();
    });
  }

  async findMatches() {
    const query = { text: this.data.source, min_score: 60, limit: 3 };
    this.matches ??= [];
    // They are a help, so a failure is not worth a message.
    const found = await askQuietly("GET", "v1/matches", { query }).catch(() => null);
    if (query.text !== this.data.source) return;
    this.matches = found?.matches.map(({ score, source, target: text }) => {
      const [origin, label] = [score === 100 ? "memory" : "fuzzy", `${score}% match`];
      return { text, label, source, draft: { source: query.text, text, origin, label } };
    });
    this.draw();
  }

  use(offer) {
    const { target, draft } = this.data;
    const offers = this.data.offers.filter((one) => one !== offer);
    if (this.isEdited) offers.unshift({ text: target, label: "Your text", draft, typed: true });
    else if (target && draft && !this.matches?.some((match) => match.text === target)) {
      offers.unshift({ text: target, label: draft.label, draft });
    }
    this.error = null;
    this.update({ target: offer.text, draft: offer.draft, offers });
    this.parts.target.focus();
  }

  async send() {
    const { source, target, draft } = this.data;
    if (!source.trim()) throw new Error("Type a source first.");
    if (!target.trim()) throw new Error("Type a translation first.");
    // A draft of another source says nothing of the effort, and would teach false terms.
    const from = draft?.source === source ? { mt: draft.text, mt_origin: draft.origin } : {};
    const body = { source, target, user: userName(), ...from };
    const receipt = await ask("POST", "v1/post-edits", { body });
    tell("edited", source);
    this.data.saved = { ...receipt, source, target, state: STATES[receipt.status] ?? "in force" };
    if (this.isSaved) this.data.offers = [];
  }

  async save(goOn) {
    if (this.doing === "Saving…") return;
    say();
    const wentWell = await this.work("Saving…", () => this.send());
    if (!wentWell && this.error.status !== undefined) {
      this.error.message = `Not saved. ${this.error.message}`;
      this.draw();
    }
    if (wentWell && this.isSaved) await this.onSaved(this, goOn);
    else this.parts.state.scrollIntoView({ block: "nearest" });
  }

  undoOrReadmit() {
    const saved = this.receipt;
    if (this.doing) return;
    this.work("Working…", async () => {
      if (!READMIT_LABELS[saved.state]) return this.follow(saved, await undo(saved));
      this.follow(saved, await readmit(saved.number ? saved : await retracted(saved)));
      // It came back with its old time, and is meant to be the newest.
      if (this.receipt?.state === "replaced") await this.send();
    });
  }

  follow(saved, { state, reason, number }) {
    if (saved.state === state) return;
    Object.assign(saved, { state, reason, number, status: state === "in force" ? "added" : null });
  }

  // After a change to another correction of the same source, or in the list.
  async checkSaved() {
    const { saved } = this.data;
    if (this.doing || !saved) return;
    const found = await (saved.number ? numbered(saved.number) : retracted(saved)).catch(
      () => null,
    );
    if (found) this.follow(saved, found);
    else if (!saved.number && this.data.saved === saved) this.data.saved = null;
    if (!this.isGone) this.update();
  }

  // What to say, how it looks, and the label of the action that goes with it.
  describe() {
    const { receipt, data } = this;
    if (this.doing) return [this.doing, "busy", this.parts.cure.textContent];
    if (this.error) return [this.error.message, "trouble"];
    if (receipt) {
      const text = RECEIPTS[receipt.status] ?? explain(receipt);
      const isOwn = receipt.state === "in force" && receipt.status !== "unchanged";
      const label = READMIT_LABELS[receipt.state] ?? (isOwn ? "Undo" : "");
      return [text, this.isSaved ? "saved" : "warning", label];
    }
    if (data.draft && data.draft.source !== data.source) {
      return ["The source has changed. Save it as it is, or translate again.", "edited"];
    }
    if (this.isEdited) return ["Not saved yet.", "edited"];
    return [data.draft ? "" : "Not translated yet.", "draft"];
  }

  draw() {
    const { parts, data } = this;
    const [text, look, label = ""] = this.describe();
    setValue(parts.source, data.source);
    setValue(parts.target, data.target);
    setText(parts.state, text);
    Object.assign(parts.cure, { textContent: label, hidden: !label });
    this.node.dataset.look = look;
    parts.about.replaceChildren(...(data.draft ? about(data.draft, this) : []));

    const all = [...data.offers, ...(this.isSaved ? [] : (this.matches ?? []))];
    const offers = all
      .filter((one) => one.source || one.text !== data.target)
      .filter(
        (one) => one.draft?.origin !== "memory" || one.typed || one.text !== data.draft?.text,
      );
    // Drawing them again would take the focus, or a click, from a button.
    if (offers.length === this.shown?.length && offers.every((one, n) => one === this.shown[n]))
      return;
    this.shown = offers;
    parts.offers.replaceChildren(...offers.map((offer) => this.drawOffer(offer)));
  }

  drawOffer(offer) {
    const use = button("Use", () => this.use(offer));
    use.setAttribute("aria-label", `Use: ${offer.label}`);
    const source = offer.source && sideText("source", offer.source, this.data.source);
    return make(
      "li",
      "sides",
      make("div", "offer", make("span", "badge", offer.label), source),
      make("div", "offer", sideText("target", offer.text), use),
    );
  }
}

function about({ label, origin, repairs = [], terms = [] }, { isEdited, isSaved }) {
  const kind = origin === "memory" ? "badge memory" : "badge";
  const badge = make("span", kind, isEdited ? `${label}, edited` : label);
  const chips = terms.map(({ source, target, applied, learnt }) => {
    const notes = `${learnt ? " (learnt)" : ""}${applied ? "" : ", not in the draft"}`;
    const sides = [make("bdi", "", source), " → ", make("bdi", "", target || source)];
    return make("span", applied ? "badge chip" : "badge chip warning", ...sides, notes);
  });
  const repaired = repairs.map((note) =>
    make("span", "warning repair", `Check the draft: ${note}`),
  );
  return isSaved ? [badge] : [badge, ...chips, ...repaired];
}
