// Text reaches the page only through `value` and `textContent`, so markup in it stays text.
const element = (id) => document.getElementById(id);
const [source, target, engine, key] = ["source", "target", "engine", "key"].map(element);

const RECEIPTS = {
  added: "Saved.",
  replaced: "Saved in place of the earlier correction.",
  unchanged: "This correction is saved already.",
};

// The source that the translation belongs to. The box may have changed since.
let translated = null;
let engineChosen = false;

async function ask(path, body) {
  const headers = { "Content-Type": "application/json" };
  // A header holds bytes, one to a character.
  if (key.value) headers["X-API-Key"] = String.fromCharCode(...new TextEncoder().encode(key.value));
  const options = body ? { method: "POST", headers, body: JSON.stringify(body) } : { headers };
  const reply = await fetch(path, options).catch(() => {
    throw new Error("The server does not answer.");
  });
  if (reply.status === 401 || reply.status === 403) element("key-field").hidden = false;
  // A proxy's own errors are not JSON.
  const answer = await reply.json().catch(() => {
    throw new Error(`The server does not answer (${reply.status}).`);
  });
  if (!reply.ok) throw new Error(answer.error);
  return answer;
}

function say(text, trouble = false) {
  element("message").textContent = text;
  element("message").classList.toggle("trouble", trouble);
}

function allowSaving() {
  element("save").disabled = translated !== source.value || !target.value.trim();
}

async function translate() {
  const text = source.value;
  const answer = await ask("v1/translate", { text, engine: engine.value });
  if (text !== source.value) return;
  translated = text;
  const [found] = answer.translations;
  target.value = found.text;
  element("made-by").textContent = found.from_memory ? "from memory" : `by ${answer.release}`;
  say("");
  allowSaving();
}

async function save() {
  if (element("save").disabled) return;
  const edit = { source: translated, target: target.value };
  const receipt = await ask("v1/post-edits", edit);
  const saved = RECEIPTS[receipt.status];
  say(saved ?? `This will not be learned: ${receipt.reason}.`, !saved);
}

function showLive(text, serving) {
  // A screen reader would repeat text that is set again.
  if (element("live").textContent !== text) element("live").textContent = text;
  element("live").classList.toggle("serving", serving);
}

function showStatus(status) {
  const engines = Object.entries(status.engines);
  const served = engines.filter(([, one]) => one.serving);
  const releases = served.map(([, one]) => one.serving).join(", ");
  showLive(releases ? `Live: ${releases}` : "No release is being served", served.length > 0);
  if (!engine.length) engine.append(...engines.map(([name]) => new Option(status.titles[name], name)));
  engine.hidden = served.length < 2;
  if (!engineChosen || engine.hidden) engine.value = served.length === 1 ? served[0][0] : status.engine;
  for (const side of ["source", "target"]) {
    element(`${side}-language`).textContent = status[side];
    element(side).lang = status[side].replaceAll("_", "-");
  }
  const failed = engines.map(([, one]) => one.failed).find(Boolean);
  element("failure").hidden = !failed;
  if (failed) element("failure").textContent = `${failed.release} did not start: ${failed.cause}`;
}

const refresh = () => ask("v1/status").then(showStatus, (error) => showLive(error.message, false));

for (const [box, button, action] of [[source, "translate", translate], [target, "save", save]]) {
  const run = () => action().catch((error) => say(error.message, true));
  element(button).addEventListener("click", run);
  box.addEventListener("input", allowSaving);
  box.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) run();
  });
}
engine.addEventListener("change", () => (engineChosen = true));
key.addEventListener("change", refresh);
setInterval(refresh, 2000);
refresh();
