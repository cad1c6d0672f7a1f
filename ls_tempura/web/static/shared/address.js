// The address holds the view. Pages read `state`, change it with `go`, and draw in `watch`.
import { byId, fill, h, whenTyped } from "./dom.js";
import { number } from "./text.js";

const watchers = new Set();

/** The address's parameters. One that is absent is "". */
export const state = new Proxy({}, { get: (_, name) => new URLSearchParams(location.search).get(name) ?? "" });

export const picked = (...names) => Object.fromEntries(names.map((name) => [name, state[name]]));

/** This address with some parameters changed, or that of another `page` of the source with only these. */
export function href(changes, page) {
  const url = page === undefined ? new URL(location) : new URL(`./${page}`, location);
  for (const [name, value] of Object.entries(changes)) {
    if (value) url.searchParams.set(name, value);
    else url.searchParams.delete(name);
  }
  return url.pathname + url.search;
}

/** With `replace`, Back skips the view that is left. */
export function go(changes, replace = false) {
  if (href(changes) === href({})) return;
  history[replace ? "replaceState" : "pushState"](null, "", href(changes));
  notify(true);
}

/** Call `watcher` now and at each change, which it is told is a step forward or not. Returns the way to stop. */
export function watch(watcher) {
  watchers.add(watcher);
  watcher(false);
  return () => watchers.delete(watcher);
}

/** The same, but only when one of these parameters changes, so that news of the source undoes no typing. */
export function watchParameters(names, watcher) {
  let seen = null;
  watch((isForward) => {
    const before = seen;
    seen = JSON.stringify(picked(...names));
    if (seen !== before) watcher(isForward);
  });
}

export function notify(isForward = false) {
  for (const watcher of [...watchers]) watcher(isForward);
}

/** A link that changes the view in place, and still opens in a new tab. */
export function link(changes, ...children) {
  const node = h("a", ...children);
  const aim = () => Object.assign(node, { href: href(changes) });
  node.onpointerenter = aim;
  node.onclick = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go(changes);
  };
  return aim();
}

/** Give a bound select its choices, as [value, text] pairs after the first option. The address's value is kept. */
export function offer(select, choices) {
  const value = state[select.dataset.param];
  const all = value && !choices.some(([offered]) => offered === value) ? [[value, value], ...choices] : choices;
  fill(
    select,
    select.options[0],
    all.map(([value, text]) => h("option", { value }, text)),
  ).value = value;
}

/** Offer the values of `counts`, each under its `title` and with its count. */
export function offerCounts(select, counts, title) {
  offer(
    select,
    Object.entries(counts).map(([value, count]) => [value, `${title(value)} (${number(count)})`]),
  );
}

/** A control with `data-param` shows that parameter and sets it. */
function bind(control) {
  const { param } = control.dataset;
  const isCheckbox = control.type === "checkbox";
  const isTyped = ["search", "text"].includes(control.type);
  const set = () => go({ [param]: isCheckbox ? control.checked : control.value }, isTyped && Boolean(state[param]));
  control.oninput = isTyped ? whenTyped(set) : set;
  watchParameters([param], (isForward) => {
    if (isCheckbox) control.checked = Boolean(state[param]);
    else if (!isForward || control !== document.activeElement) control.value = state[param];
    control.classList.toggle("set", Boolean(state[param]));
  });
}

addEventListener("popstate", () => notify());
document.querySelectorAll("[data-param]").forEach(bind);
watch(() => byId("twin") && (byId("twin").search = location.search));
