// One source at a glance: its counts, what to do next, its top findings and its labels.
import { href } from "../shared/address.js";
import { post, request, route, send } from "../shared/api.js";
import { coverage, errors, figure, hasLabels } from "../shared/columns.js";
import { offerControls } from "../shared/controls.js";
import { byId, fill, h, onSubmit } from "../shared/dom.js";
import { figures, mix } from "../shared/glyphs.js";
import { replaceLabel } from "../shared/labelling.js";
import { previewIn } from "../shared/reading.js";
import { checkSource, source } from "../shared/source.js";
import { offerStrays } from "../shared/strays.js";
import { table } from "../shared/table.js";
import { counted, label, number, percent, sentence } from "../shared/text.js";
import { view } from "../shared/view.js";

const TOP_FINDINGS = 4;

const step = (page, changes, title, why) =>
  h("a.card.step", { href: href(changes, page) }, h("h3", title), h("p.quiet", why));

/** Save the corrected data under the name that the server gives it. Returns the export's notes. */
async function download() {
  const response = await request(route("export"));
  const names = response.headers.get("Content-Disposition").split(/; filename\*?=(?:UTF-8'')?/);
  const href = URL.createObjectURL(await response.blob());
  h("a", { href, download: decodeURIComponent(names.at(-1).replaceAll('"', "")) }).click();
  URL.revokeObjectURL(href);
  return JSON.parse(response.headers.get("Tempura-Notes"));
}

byId("export").onclick = async ({ target: button }) => {
  Object.assign(button, { disabled: true, ariaBusy: "true" });
  const news = await download().then(
    (notes) =>
      h(
        "div.notice",
        ["Downloaded.", ...notes].map((note) => h("p", note)),
      ),
    (error) => h("p.notice.bad", `Nothing was downloaded. ${error.message}`),
  );
  fill(byId("exported"), news);
  Object.assign(button, { disabled: false, ariaBusy: "false" });
};

if (source.is_upload) {
  const form = byId("columns").querySelector("form");
  const update = previewIn(form, (chosen) => post("columns/preview", chosen));
  byId("columns").ontoggle = ({ newState }) => newState === "open" && update(true);
  onSubmit(form, (chosen) => send("PUT", "columns", chosen).then(checkSource));
}
offerStrays(byId("strays"));
if (source.url) offerControls(byId("control"), "control");

view(
  byId("counts"),
  () => route(""),
  ({ counts, notes }) => [
    figures(
      ["Queries", number(counts.queries)],
      ["Labelled", percent(counts.labelled / counts.queries)],
      ["Labels", number(counts.labels)],
      ["Flags", number(counts.flags)],
      ["Deferred", number(counts.deferred)],
    ),
    notes.map((note) => h("p.notice", note)),
  ],
);

view(
  byId("steps"),
  () => route("templates", { limit: 1 }),
  ({ total, cover }) => {
    const { flags, unlabelled } = source.counts;
    return [
      flags > 0 &&
        step(
          "review",
          {},
          `Review ${counted(flags, "flag")}`,
          "These labels look wrong. One key fixes each, and another takes it back.",
        ),
      unlabelled > 0 &&
        step(
          "inbox",
          {},
          `Label ${counted(unlabelled, "query", "queries")}`,
          "They are sorted into batches, and those that no label fits are shown as new.",
        ),
      step(
        "templates",
        {},
        `Explore ${counted(total, "template")}`,
        `They sum up ${percent(cover)} of the queries by their form.`,
      ),
      hasLabels() &&
        step(
          "templates",
          { objective: "errors" },
          "See where the model fails",
          "The forms whose predictions differ most from their labels.",
        ),
      hasLabels() &&
        step("diagnostics", {}, "Build a diagnostic set", "Turn templates into tests that a model must pass."),
      !hasLabels() && step("clusters", {}, "Browse the clusters", "Go from a query's main word down to its details."),
    ];
  },
);

view(
  byId("findings"),
  () => route("findings", { limit: TOP_FINDINGS }),
  ({ rows }) => {
    const item = (row) =>
      h(
        "li",
        h(
          "a",
          { href: href({ finding: row.id }, "findings") },
          h("span.tag", row.title),
          h("p", sentence(row.summary)),
        ),
      );
    return rows.length ? h("ul.findings", rows.map(item)) : h("p.nothing", "No group of queries stands out.");
  },
);

table(byId("labels"), {
  url: () => route("labels/counts"),
  limit: 12,
  empty: "No query has a label yet.",
  columns: [
    {
      title: "Label",
      kind: "main",
      sort: "label",
      cell: (row) => h("a", { href: href({ label: row.label }, "templates") }, label(row.label)),
    },
    coverage,
    errors(),
    {
      title: "Predictions",
      kind: "spread",
      cell: (row) => mix(row.predictions, row.agreement, "Predictions", () => label(row.label)),
    },
    figure("Flags", "flags"),
    {
      title: "Merge or rename",
      kind: "command",
      cell: ({ label: name }) =>
        h("button", { ariaLabel: `Merge or rename ${name}`, onclick: () => replaceLabel(name) }, "Change…"),
    },
  ],
});
