// A file goes up, and comes back translated, with the analysis of its words.
import { request, whileBusy } from "./api.js";
import { attempt, counted, element, make, say } from "./view.js";

const BANDS = {
  exact: "Exact matches",
  repeats: "Repeats",
  mt: "Machine translation",
  total: "Total",
};
const COLUMNS = { segments: "Segments", words: "Words", characters: "Characters" };

const [form, chooser, result, download] = ["file-form", "file", "file-result", "download"].map(
  element,
);
const PROMPT = element("file-name").textContent;

function showAnalysis(name, analysis, isDryRun) {
  const row = ([band, count]) =>
    make(
      "tr",
      "",
      make("th", "", BANDS[band] ?? `${band.replace("-", "–")}% matches`),
      ...Object.keys(COLUMNS).map((column) => make("td", "", count[column].toLocaleString("en"))),
    );
  const heads = ["Origin", ...Object.values(COLUMNS)].map((head) => make("th", "", head));
  element("analysis").replaceChildren(
    make("caption", "", name),
    make("thead", "", make("tr", "", ...heads)),
    make("tbody", "", ...Object.entries(analysis.bands).map(row)),
    make("tfoot", "", row(["total", analysis.total])),
  );
  const { filled, kept, left_empty: empty, warnings, more_warnings: more } = analysis;
  const count = Object.values(filled).reduce((sum, one) => sum + one, 0);
  element("file-summary").textContent = [
    `${isDryRun ? "Would fill" : "Filled"} ${counted(count, "segment")}.`,
    kept ? `${kept.toLocaleString("en")} translated already, or locked.` : "",
    empty ? `${empty.toLocaleString("en")} left empty.` : "",
  ].join(" ");
  const all = more ? [...warnings, `And ${counted(more, "more warning")}.`] : warnings;
  element("file-warnings").replaceChildren(...all.map((text) => make("li", "", text)));
}

function nameIn(disposition) {
  const encoded = disposition.match(/filename\*=UTF-8''([^;]+)/i);
  return encoded ? decodeURIComponent(encoded[1]) : disposition.match(/filename="(.*?)"/)[1];
}

async function send(isDryRun) {
  const [file] = chooser.files;
  if (!file) throw new Error("Choose a file first.");
  // To `fetch`, a file that was changed since looks like a server that is down.
  const content = await file
    .slice(0, 1)
    .arrayBuffer()
    .catch(() => null);
  if (!content) {
    [chooser.value, element("file-name").textContent] = ["", PROMPT];
    throw new Error("The file has changed, or cannot be read. Choose it again.");
  }
  const body = new FormData();
  body.set("file", file);
  body.set("dry_run", isDryRun);
  if (element("engine").value) body.set("engine", element("engine").value);
  const { reply, blob } = await request("POST", "v1/files", { body });
  const analysis = isDryRun ? await blob.text() : reply.headers.get("X-Freshmt-Analysis");
  showAnalysis(file.name, JSON.parse(analysis), isDryRun);
  [result.hidden, download.hidden] = [false, isDryRun];
  if (isDryRun) return say(`Counted ${file.name}.`);
  URL.revokeObjectURL(download.href);
  download.href = URL.createObjectURL(blob);
  download.download = nameIn(reply.headers.get("Content-Disposition"));
  download.click();
  say(`Translated ${file.name}.`);
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (form.ariaBusy === "true") return;
  const isDryRun = event.submitter === element("count");
  [form.ariaBusy, result.hidden] = ["true", true];
  await attempt(() => {
    say(isDryRun ? "Counting…" : "Translating the file…");
    return whileBusy(send(isDryRun));
  });
  form.ariaBusy = "false";
});
chooser.addEventListener("change", () => {
  element("file-name").textContent = chooser.files[0]?.name ?? PROMPT;
  result.hidden = true;
  if (form.ariaBusy !== "true") say();
});
