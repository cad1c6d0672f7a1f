// Calls to the JSON API. A failure is thrown as an Error whose message can be shown as it is.

const csrf = document.querySelector("meta[name=csrf-token]").content;

export function get(path, parameters = []) {
  const url = new URL(path, location);
  for (const [name, value] of new URLSearchParams(parameters)) url.searchParams.append(name, value);
  return call(url);
}

export function post(path, body) {
  const headers = { "Content-Type": "application/json", "X-CSRF-Token": csrf };
  return call(path, { method: "POST", headers, body: JSON.stringify(body) });
}

async function call(url, options) {
  const response = await fetch(url, options).catch(() => {
    throw new Error("The server does not answer. Check that ls-tempura is running.");
  });
  const body = await response.json();
  if (!response.ok) throw Object.assign(new Error(body.error), { refused: response.status === 400 });
  return body;
}

/** Run `step` now, and then at intervals while the page is in view. */
export async function repeat(step, milliseconds) {
  try {
    if (!document.hidden) await step();
  } finally {
    setTimeout(repeat, milliseconds, step, milliseconds);
  }
}
