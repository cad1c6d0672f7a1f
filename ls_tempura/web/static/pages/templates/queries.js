// The focused pattern's queries. One can be opened and generalised unit by unit, and any number labelled.
import { picked, state } from "../../shared/address.js";
import { get, route } from "../../shared/api.js";
import { queryTable } from "../../shared/choosing.js";
import { ofQueries } from "../../shared/columns.js";
import { byId, fill, h } from "../../shared/dom.js";
import { explain, number, queries, template, term } from "../../shared/text.js";
import { complain } from "../../shared/toast.js";
import { view } from "../../shared/view.js";
import { focusLink, QUERY_FILTERS } from "./focusing.js";

const FORMS = ["text", "lemma", "entity", "pos"];

function generaliser({ rows: units }) {
  const terms = units.map((unit) => unit.text);
  const result = h("p.row");
  async function count() {
    const pattern = terms.join(" ");
    const { total } = await get("match", { pattern, limit: 1 });
    if (pattern === terms.join(" "))
      fill(result, template(pattern), focusLink(pattern, { className: "button" }, `Show ${queries(total)}`));
  }
  function choice(unit, i, form) {
    const onchange = () => {
      terms[i] = unit[form];
      count().catch(complain);
    };
    const radio = h("input", { type: "radio", name: `unit-${i}`, checked: form === "text", onchange });
    return unit[form] && h("label", { title: explain(unit[form]).meaning }, radio, term(unit[form]));
  }
  if (!units.length) return h("p.quiet", "This query has no words.");
  count().catch(complain);
  const options = units.map((unit, i) =>
    h(
      "div",
      { role: "radiogroup", ariaLabel: unit.unit },
      FORMS.map((form) => choice(unit, i, form)),
    ),
  );
  return [h("p.quiet", "Click a wider form under any word to generalise the query."), h("div.units", options), result];
}

queryTable(byId("queries"), {
  name: "queries",
  url: () => route("match", { pattern: state.pattern || "...", ...picked(...QUERY_FILTERS) }),
  limit: 25,
  empty: "No query fits. Widen the pattern, or clear a filter.",
  expand: {
    param: "query",
    key: (row) => row.id,
    draw: ({ id }) => view(h("div.generaliser"), () => route("forms", { query: id, limit: 200 }), generaliser),
  },
  onAnswer: ({ total }) => fill(byId("queries-count"), number(total)),
  columns: () => ofQueries(),
});
