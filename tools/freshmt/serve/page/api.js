// Requests to the server. Every URL is relative, as a project may be served under a path.
import { forTab } from "./storage.js";

// "refused" asks for a key; "ready" has the project, after a new key, release or connection;
// "edited" has the source whose corrections have changed; "busy" says whether any request waits.
const events = new EventTarget();
export const on = (name, listen) => events.addEventListener(name, ({ detail }) => listen(detail));
export const tell = (name, detail) => events.dispatchEvent(new CustomEvent(name, { detail }));

export const NEEDS_KEY = [401, 403];
const NO_ANSWER = 0;

class RequestError extends Error {
  constructor(status, message) {
    super(
      message ??
        (status ? `The request failed, with status ${status}.` : "The server does not answer."),
    );
    this.status = status;
    // "ready" may cure it.
    this.passing = [NO_ANSWER, ...NEEDS_KEY, 409, 502, 503, 504].includes(status);
  }
}

let key = forTab.get("key") ?? "";
let waiting = 0;

export function useKey(text) {
  forTab.set("key", (key = text.trim()));
}

// `body` is a form, or else is sent as JSON. Gives the reply, and its body as a blob.
export async function request(method, path, { query = {}, body, signal } = {}) {
  const sent = key;
  // A header holds bytes, one to a character.
  const headers = { "X-API-Key": String.fromCharCode(...new TextEncoder().encode(sent)) };
  const options = { method, headers, body, signal };
  if (body && !(body instanceof FormData)) {
    headers["Content-Type"] = "application/json";
    options.body = JSON.stringify(body);
  }
  const search = new URLSearchParams(Object.entries(query).filter(([, value]) => value));
  let reply, blob;
  try {
    reply = await fetch(search.size ? `${path}?${search}` : path, options);
    blob = await reply.blob();
  } catch {
    tell("unanswered");
    throw new RequestError(NO_ANSWER);
  }
  if (reply.ok) return { reply, blob };
  if (NEEDS_KEY.includes(reply.status) && sent !== key) return request(...arguments);
  // A proxy's own errors are not JSON.
  const answer = await new Response(blob).json().catch(() => tell("unanswered"));
  const error = new RequestError(reply.status, answer?.error);
  if (NEEDS_KEY.includes(reply.status)) tell("refused", error.message);
  throw error;
}

export async function whileBusy(work) {
  tell("busy", ++waiting > 0);
  try {
    return await work;
  } finally {
    tell("busy", --waiting > 0);
  }
}

export async function askQuietly(method, path, options) {
  const { blob } = await request(method, path, options);
  return blob.size ? JSON.parse(await blob.text()) : null;
}

export const ask = (method, path, options) => whileBusy(askQuietly(method, path, options));
