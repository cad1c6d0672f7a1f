// The page's source and its state. A module that imports this one waits for the first analysis.
import { get, repeat, route } from "./api.js";
import { byId, fill, h } from "./dom.js";
import { progress } from "./progress.js";
import { number } from "./text.js";
import { refresh } from "./view.js";

export const source = JSON.parse(document.body.dataset.source);
const { promise: analysed, resolve } = Promise.withResolvers();

/** Differs after a new analysis, anyone's verdict, or a failure. */
export const stamp = () => JSON.stringify([source.version, source.journal, source.counts, source.error]);

function draw() {
  const { title, state, activity, error, version, counts } = source;
  fill(byId("crumb"), title);
  fill(byId("state"), activity).className = `state is-${state}`;
  fill(byId("flag-count"), counts?.flags > 0 && number(counts.flags));
  fill(byId("failure"), error).hidden = !error;
  if (byId("language")) fill(byId("language"), source.language_note).hidden = !source.language_note;
  fill(
    byId("waiting"),
    !version && [
      h("h1", "No analysis yet"),
      h("p", "This page fills in as soon as it is ready."),
      progress(source, route("")),
    ],
  );
  byId("waiting").hidden = Boolean(version);
  byId("page").hidden = !version;
  if (version) resolve();
}

function update(news) {
  const [before, stampBefore] = [JSON.stringify(source), stamp()];
  if (JSON.stringify(Object.assign(source, news)) !== before) draw();
  if (stamp() !== stampBefore) refresh();
}

draw();
/** Ask for news now. While a verdict awaits its analysis, it is asked for often. */
export const checkSource = repeat(
  () => get("").then(update, (error) => update({ state: "failed", activity: "Not connected", error: error.message })),
  () => (source.pending && !source.error ? 100 : 1000),
);
await analysed;
