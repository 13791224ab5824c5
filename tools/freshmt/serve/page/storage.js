// What the browser keeps, apart for each project's path. A browser may refuse, or be full.
const PREFIX = `freshmt:${new URL(".", location.href).pathname}:`;

function storage(name) {
  const tried = (use) => {
    try {
      return use(window[name]);
    } catch {
      return null;
    }
  };
  const get = (key) => tried((area) => JSON.parse(area.getItem(PREFIX + key)));
  return {
    get,
    // Gives whether it is kept.
    set: (key, value) => tried((area) => area.setItem(PREFIX + key, JSON.stringify(value)) ?? true),
    remove: (key) => tried((area) => area.removeItem(PREFIX + key)),
    all: (start) =>
      (tried(Object.keys) ?? [])
        .filter((key) => key.startsWith(PREFIX + start))
        .map((key) => get(key.slice(PREFIX.length))),
  };
}

export const forTab = storage("sessionStorage");
export const forGood = storage("localStorage");

const atRisk = new Set();

// Typing outlasts the tab. Where it cannot, the browser asks before the page is left.
export function keepTyping(key, value) {
  if (value) return forGood.set(key, value) ? atRisk.delete(key) : atRisk.add(key);
  forGood.remove(key);
  return atRisk.delete(key);
}

addEventListener("beforeunload", (event) => {
  if (atRisk.size) event.preventDefault();
});

// Tabs follow each other, so that neither writes old text over the other's.
export function onOtherTab(listen) {
  addEventListener("storage", ({ key, newValue }) => {
    if (key?.startsWith(PREFIX)) listen(key.slice(PREFIX.length), JSON.parse(newValue));
  });
}
