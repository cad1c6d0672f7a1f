// The source's diagnostic sets, and for one of them its queries and how models did on it.
import { go, link, offer, picked, state, watch } from "../shared/address.js";
import { post, route, send } from "../shared/api.js";
import { figure } from "../shared/columns.js";
import { byId, fill, h, onSubmit } from "../shared/dom.js";
import { table } from "../shared/table.js";
import { label, marked, moment, percent, template } from "../shared/text.js";
import { say } from "../shared/toast.js";
import { refresh, view } from "../shared/view.js";
import { choose } from "./diagnostics/making.js";
import { passRate, results, rowsOf, titled } from "./diagnostics/results.js";
import { watched } from "./diagnostics/watching.js";

const runForm = byId("run").querySelector("form");
const ofSet = (path, ...names) => state.name && route(path, picked("name", ...names));

/** Offer the server's models, and keep the one that was chosen. */
function offerModels({ models, need_project, rows, total }) {
  const select = runForm.elements.model;
  const chosen = Math.max(select.selectedIndex, 0);
  fill(
    select,
    models.map((name, value) => h("option", { value }, name)),
    h("option", { value: "" }, "A file of predictions"),
  ).selectedIndex = chosen;
  select.onchange = () => {
    const needs = { predictions: select.value === "", trained: need_project.includes(select.selectedIndex) };
    for (const [id, isNeeded] of Object.entries(needs)) byId(id).disabled = byId(id).hidden = !isNeeded;
  };
  select.onchange();
  byId("no-set").hidden = total > 0;
  if (!state.name && rows.length) go({ name: rows[0].name }, true);
}

function offerRuns({ rows }) {
  const choices = rows.map((run) => [run.at, `${run.model}, ${moment(run.at)} (${percent(run.pass_rate)})`]);
  for (const param of ["run", "against"]) offer(document.querySelector(`[data-param=${param}]`), choices);
  byId("runs").hidden = byId("verdict").hidden = !rows.length;
  if (rows.length) return results(state.name);
  return h("p.notice", "Not run yet. Run it against your model, or download it and upload the predictions.");
}

table(byId("sets"), {
  url: () => route("sets"),
  empty: "No set yet.",
  isCurrent: (row) => row.name === state.name,
  onAnswer: offerModels,
  columns: [
    { title: "Set", kind: "main", sort: "name", cell: (row) => link(choose(row.name), row.name) },
    figure("Queries", "queries"),
    { title: "Passes", kind: "size", sort: "pass_rate", cell: (row) => passRate(row.pass_rate) },
  ],
});
view(byId("results"), () => ofSet("sets/runs"), offerRuns);
table(byId("cases"), {
  name: "cases",
  url: () => ofSet("sets/queries", "q"),
  limit: 25,
  empty: "No query of the set has those words.",
  onAnswer: ({ notes }) =>
    fill(
      byId("caveats"),
      notes.map((note) => h("li", note)),
    ),
  columns: [
    {
      title: "Query",
      kind: "main",
      sort: "text",
      cell: (row) => [
        marked(row.text),
        row.seen && h("span.tag", "may be in training"),
        h("p.brief", template(row.template)),
      ],
    },
    { title: "Test", kind: "spread", sort: "kind", cell: (row) => titled(row.kind) },
    {
      title: "Expected",
      kind: "name",
      sort: "expected",
      cell: (row) => (row.expected ? label(row.expected) : h("span.quiet", "as its group")),
    },
  ],
});
watch(() => {
  byId("set").hidden = !state.name;
  fill(byId("set-name"), state.name);
  for (const node of document.querySelectorAll("[data-download]"))
    node.href = route("sets/download", { ...picked("name", "run", "against"), by: rowsOf(), type: node.dataset.download });
});

onSubmit(runForm, async (given) => {
  given.set("name", state.name);
  const project = given.has("project") ? +given.get("project") : null;
  const body = given.has("file") ? given : { name: state.name, model: +given.get("model"), project };
  await watched(runForm, "sets/runs", body);
  go({ run: "" });
  refresh();
});
onSubmit(byId("send").querySelector("form"), async () => {
  const { url } = await post("sets/send", picked("name"));
  say("The set is a project in Label Studio.", h("a", { href: url, target: "_blank" }, "Open it"));
});
onSubmit(byId("delete").querySelector("form"), async () => {
  await send("DELETE", ofSet("sets"));
  go(choose(""), true);
  refresh();
});
