// Calls to the JSON API. A failure is thrown as an Error whose message can be shown as it is.

const csrf = document.querySelector("meta[name=csrf-token]").content;
const base = document.body.dataset.api;

/** The address of one of the source's routes, or of any that starts with a slash. Empty parameters are left out. */
export function route(path, parameters = {}) {
  const pairs = Object.entries(parameters).flatMap(([name, values]) => [values].flat().map((value) => [name, value]));
  const query = String(new URLSearchParams(pairs.filter(([, value]) => value)));
  const address = path.startsWith("/") ? path : [base, path].filter(Boolean).join("/");
  return query ? `${address}${address.includes("?") ? "&" : "?"}${query}` : address;
}

export const get = (path, parameters) => call(route(path, parameters));

/** `body` is sent as JSON, unless it is a form. With `keepalive`, a small request outlives the page. */
export function send(method, path, body = {}, { keepalive = false } = {}) {
  const isForm = body instanceof FormData;
  const headers = { "X-CSRF-Token": csrf, ...(!isForm && { "Content-Type": "application/json" }) };
  return call(route(path), { method, headers, keepalive, body: isForm ? body : JSON.stringify(body) });
}

export const post = (path, body, options) => send("POST", path, body, options);

/** The response to a request that succeeded. */
export async function request(url, options) {
  const response = await fetch(url, options).catch(() => {
    throw new Error("The server does not answer. Check that ls-tempura is running.");
  });
  if (response.ok) return response;
  const body = await response.json().catch(() => ({}));
  const error = new Error(body.error ?? `The server answered ${response.status} ${response.statusText}.`);
  throw Object.assign(error, { status: response.status, action: body.action });
}

const call = async (url, options) => (await request(url, options)).json();

/** Run `step` now, and then after each `pause()` while the page is in view. Returns a function that ends a pause. */
export function repeat(step, pause = () => 1000) {
  let wake = () => {};
  (async () => {
    for (;;) {
      const woken = new Promise((resolve) => (wake = resolve));
      if (!document.hidden) await step().catch(reportError);
      await Promise.race([woken, new Promise((resolve) => setTimeout(resolve, pause()))]);
    }
  })();
  return () => wake();
}
