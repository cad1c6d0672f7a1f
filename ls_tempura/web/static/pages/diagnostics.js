// The source's diagnostic sets, and for one of them its queries and how models did on it.
import { go, link, offer, picked, state, watch } from "../shared/address.js";
import { post, route, send } from "../shared/api.js";
import { figure } from "../shared/columns.js";
import { byId, fill, h, onSubmit } from "../shared/dom.js";
import { rate } from "../shared/glyphs.js";
import { table } from "../shared/table.js";
import { label, marked, moment, number, percent, template } from "../shared/text.js";
import { say } from "../shared/toast.js";
import { refresh, view } from "../shared/view.js";
import { choose } from "./diagnostics/making.js";

const KINDS = { expected: "Expected label", invariance: "Invariance", slice: "Slice" };
const runForm = byId("run").querySelector("form");
const passRate = (share) => rate(share, share < 0.9 ? "var(--bad)" : "var(--good)");
const ofSet = (path, ...names) => state.name && route(path, picked("name", ...names));
const kind = { title: "Test", kind: "spread", sort: "kind", cell: (row) => KINDS[row.kind] };

function offerModels({ models, rows, total }) {
  const select = runForm.elements.model;
  fill(
    select,
    models.map((name, value) => h("option", { value }, name)),
    h("option", { value: "" }, "A file of predictions"),
  ).onchange();
  byId("no-set").hidden = total > 0;
  if (!state.name && rows.length) go({ name: rows[0].name }, true);
}

function failures(row) {
  return row.failures.length
    ? h(
        "ul.pairs",
        row.failures.map((failure) => h("li", failure)),
      )
    : h("p.quiet", "Every query passes.");
}

function results({ rows }) {
  const choices = rows.map((run) => [run.at, `${run.model}, ${moment(run.at)} (${percent(run.pass_rate)})`]);
  for (const param of ["run", "against"]) offer(document.querySelector(`[data-param=${param}]`), choices);
  byId("runs").hidden = !rows.length;
  if (!rows.length)
    return h("p.notice", "Not run yet. Run it against your model, or download it and upload the predictions.");
  const { name } = state;
  return table(h("div"), {
    name: "results",
    url: () => state.name === name && ofSet("sets/results", "run", "against"),
    limit: 10,
    expand: { param: "test", key: (row) => `${row.kind} ${row.template}`, draw: failures },
    onAnswer: ({ summary }) => fill(byId("verdict"), summary),
    columns: () => [
      {
        title: "Template, the worst first",
        kind: "main",
        sort: "template",
        cell: (row) => template(row.template || "..."),
      },
      kind,
      {
        title: "Passed",
        kind: "size",
        sort: "-queries",
        cell: (row) => `${number(row.passed)} of ${number(row.queries)}`,
      },
      { title: "Rate", kind: "size", sort: "-pass_rate", cell: (row) => passRate(row.pass_rate) },
      state.against && { title: "Before", kind: "size", sort: "before", cell: (row) => passRate(row.before) },
      state.against && figure("Broken", "broken"),
      state.against && figure("Mended", "mended"),
    ],
  });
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
view(byId("results"), () => ofSet("sets/runs"), results);
table(byId("cases"), {
  name: "cases",
  url: () => ofSet("sets/queries", "q"),
  limit: 25,
  empty: "No query of the set has those words.",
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
    kind,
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
    node.href = route("sets/download", { ...picked("name", "run", "against"), type: node.dataset.download });
});

runForm.elements.model.onchange = () =>
  (byId("predictions").disabled = byId("predictions").hidden = runForm.elements.model.value !== "");
onSubmit(runForm, async (given) => {
  given.set("name", state.name);
  await post("sets/runs", given.has("file") ? given : { name: state.name, model: +given.get("model") });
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
