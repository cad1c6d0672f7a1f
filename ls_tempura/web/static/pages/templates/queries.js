// The focused pattern's queries. One can be opened and generalised unit by unit, and any number labelled.
import { go, link, state } from "../../shared/address.js";
import { get, route } from "../../shared/api.js";
import { queryTable } from "../../shared/choosing.js";
import { ofQueries } from "../../shared/columns.js";
import { byId, fill, h } from "../../shared/dom.js";
import { explain, number, queries, template, term } from "../../shared/text.js";
import { complain } from "../../shared/toast.js";
import { view } from "../../shared/view.js";
import { propose } from "./box.js";
import { focusOn, NO_QUERY, QUERY_FILTERS, shownQueries } from "./focusing.js";

const FORMS = ["text", "lemma", "entity", "pos"];
const UNFILTERED = Object.fromEntries(QUERY_FILTERS.map((name) => [name, ""]));

/** The URL parameter `forms` has a digit for each unit of the open query: the index of the form that was clicked. */
function generaliser(id, units) {
  const forms = units.map((unit, i) => (unit[FORMS[state.forms[i]]] ? Number(state.forms[i]) : 0));
  const clicked = () => units.map((unit, i) => unit[FORMS[forms[i]]]).join(" ");
  const result = h("p.row");
  async function count() {
    const pattern = clicked();
    fill(result, template(pattern));
    const { total } = await get("match", { pattern, limit: 1 });
    if (pattern !== clicked()) return;
    // The query stays open, at the head of all that are counted here.
    const shown = { ...focusOn(pattern), ...UNFILTERED, queries_sort: "", query: id, first: id, forms: forms.join("") };
    fill(result, template(pattern), link(shown, { className: "button" }, `Show ${queries(total)}`));
  }
  function choice(unit, i, form) {
    const onchange = () => {
      forms[i] = FORMS.indexOf(form);
      go({ forms: forms.join("") }, true);
      propose(clicked());
      count().catch(complain);
    };
    const radio = h("input", { type: "radio", name: `unit-${i}`, checked: form === FORMS[forms[i]], onchange });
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

function takeAnswer({ total, rows }) {
  fill(byId("queries-count"), number(total));
  // An open query narrows the overview, so it must not stay open out of sight.
  if (state.query && !rows.some(({ id }) => id === state.query)) queueMicrotask(() => go(NO_QUERY, true));
}

queryTable(byId("queries"), {
  name: "queries",
  url: shownQueries,
  limit: 25,
  empty: "No query fits. Widen the pattern, or clear a filter.",
  expand: {
    param: "query",
    key: (row) => row.id,
    draw: ({ id }) =>
      view(
        h("div.generaliser"),
        () => route("forms", { query: id, limit: 200 }),
        ({ rows }) => generaliser(id, rows),
      ),
    resets: { forms: "" },
  },
  onAnswer: takeAnswer,
  columns: () => ofQueries(),
});
