// The page's source and its state. A module that imports this one waits for the first analysis.
import { get, repeat } from "./api.js";
import { byId, fill, h } from "./dom.js";
import { number } from "./text.js";
import { progress } from "./progress.js";
import { refresh } from "./view.js";

export const source = JSON.parse(document.body.dataset.source);
const { promise: analysed, resolve } = Promise.withResolvers();

function show(latest) {
  const isNew = latest.version !== source.version;
  const { state, activity, error, version, counts } = Object.assign(source, latest);
  fill(byId("state"), activity).className = `state is-${state}`;
  fill(byId("failure"), error).hidden = !error;
  const next = source.needs_control ? h("a", { href: "../../" }, "Pick a control") : "This page fills in as soon as it is ready.";
  fill(byId("waiting"), h("h2", error ? "No analysis yet" : "Analysing"), h("p", next), progress(source));
  byId("waiting").hidden = Boolean(version);
  document.querySelector("main").hidden = !version;
  fill(byId("flag-count"), counts?.flags > 0 && number(counts.flags));
  if (version) resolve();
  if (isNew) refresh();
}

show(source);
repeat(() => get("").then(show, (error) => show({ ...source, state: "failed", activity: "Not connected", error: error.message })), 1000);
await analysed;
