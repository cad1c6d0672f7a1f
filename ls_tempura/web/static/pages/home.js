// The sources, kept current, and the two ways to add one.
import { get, post, repeat, route, send } from "../shared/api.js";
import { confirm } from "../shared/confirm.js";
import { byId, fill, h, onSubmit } from "../shared/dom.js";
import { figures } from "../shared/glyphs.js";
import { progress } from "../shared/progress.js";
import { previewIn } from "../shared/reading.js";
import { table } from "../shared/table.js";
import { number } from "../shared/text.js";
import { complain } from "../shared/toast.js";
import { refresh } from "../shared/view.js";

const pageOf = (source, page = "") => `sources/${encodeURIComponent(source.id)}/${page}`;
const open = (source) => location.assign(pageOf(source));
let drawn = "";

async function stopFollowing({ id, title, url }) {
  const effect = url
    ? "Its tabs and suggestions in Label Studio are no longer kept current. Its verdicts stay, and you can add it again."
    : "It leaves the site for everyone. Its verdicts stay, and come back when you add the same file again.";
  if (await confirm(`Stop following ${title}?`, effect, "Stop following")) await send("DELETE", `sources/${id}`);
}

function card(source) {
  const { counts } = source;
  const act = (title, action) => h("button.plain", { onclick: () => action(source).then(update, complain) }, title);
  return h(
    "article.card.source",
    h(
      "header",
      h("h2", h("a", { href: pageOf(source) }, source.title)),
      h("span.state", { className: `is-${source.state}` }, source.activity),
    ),
    progress(source, `sources/${source.id}`),
    source.error && h("p.notice.bad", source.error),
    source.notes.map((note) => h("p.notice", note)),
    counts &&
      figures(...["Queries", "Labelled", "Labels", "Flags"].map((name) => [name, number(counts[name.toLowerCase()])])),
    h(
      "footer.row",
      counts?.flags > 0 && h("a.button.primary", { href: pageOf(source, "review") }, "Review flags"),
      counts && h("a.button", { href: pageOf(source, "templates") }, "Explore templates"),
      source.url && h("a.button", { href: source.url }, "Open in Label Studio"),
      h("span.gap"),
      source.error && act("Try again", ({ id }) => post(`sources/${id}/refresh`)),
      act("Stop following", stopFollowing),
    ),
  );
}

async function update() {
  const { sources } = await get("sources");
  if (JSON.stringify(sources) === drawn) return;
  drawn = JSON.stringify(sources);
  fill(byId("sources"), sources.map(card));
  byId("no-source").hidden = sources.length > 0;
}

function addButton({ id, title, followed }) {
  const refuse = (error) => (fill(byId("refusal"), error.message).hidden = false);
  return followed
    ? h("span.quiet", "Added")
    : h("button", { ariaLabel: `Add ${title}`, onclick: () => post("projects", { id }).then(open, refuse) }, "Add");
}

table(byId("projects"), {
  url: () => byId("add-project").open && route("projects"),
  limit: 8,
  empty: "This Label Studio has no project yet.",
  columns: [
    { title: "Project", kind: "main", sort: "title", cell: (row) => [row.title, h("span.quiet", ` #${row.id}`)] },
    { title: "Tasks", kind: "figure", sort: "-task_number", cell: (row) => number(row.task_number ?? 0) },
    { title: "Action", kind: "size", cell: addButton },
  ],
});
byId("add-project").ontoggle = refresh;
const uploading = byId("add-file").querySelector("form");
previewIn(uploading, (form) => post("files/preview", form));
onSubmit(uploading, (form) => post("files", form).then(open));
repeat(() => update().catch(complain));
