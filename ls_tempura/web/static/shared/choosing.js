// A table of queries in which any number can be ticked, and labelled as one action.
import { get } from "./api.js";
import { fill, h } from "./dom.js";
import { labelQueries } from "./labelling.js";
import { table } from "./table.js";
import { number } from "./text.js";
import { complain } from "./toast.js";

/**
 * Takes the options of `table`, with `columns` as a function.
 * Ticks outlast paging, sorting and new analyses. Another search or filter clears them, so that none is out of sight.
 */
export function queryTable(node, { url, columns, onAnswer, ...options }) {
  /** Rows by id. One that was chosen without being shown has only its `id` and `repeats`. */
  const chosen = new Map();
  const bar = h("div.chosen", { role: "group", ariaLabel: "Chosen queries" });
  const pageBox = checkbox("Choose all on this page", (checked) => choose(shown.rows, checked));
  let shown = { list: null, rows: [], total: 0, boxes: new Map() };

  function choose(rows, checked) {
    for (const row of rows) {
      if (checked) chosen.set(row.id, row);
      else chosen.delete(row.id);
    }
    draw();
  }

  async function chooseAll({ target: button }) {
    const { list } = shown;
    button.ariaBusy = "true";
    const all = await get(list, { format: "ids" }).catch(complain);
    button.ariaBusy = "false";
    if (!all || list !== shown.list) return;
    chosen.clear();
    choose([...all.rows, ...shown.rows], true);
    bar.querySelector(".primary")?.focus();
  }

  function label() {
    const rows = [...chosen.values()];
    labelQueries(rows, () => choose(rows, false));
  }

  function draw() {
    const ticked = shown.rows.filter(({ id }) => chosen.has(id)).length;
    for (const [id, box] of shown.boxes) box.checked = chosen.has(id);
    pageBox.checked = ticked === shown.rows.length;
    pageBox.indeterminate = ticked > 0 && !pageBox.checked;
    fill(
      bar,
      h("b", `${number(chosen.size)} chosen`),
      chosen.size < shown.total && h("button", { onclick: chooseAll }, `Choose all ${number(shown.total)} matches`),
      h("button.plain", { onclick: () => choose([...chosen.values()], false) }, "Clear"),
      h("button.primary.end", { onclick: label }, "Label…"),
    ).hidden = !chosen.size;
  }

  function takeAnswer(answer) {
    const { rows, total } = answer;
    if (url() !== shown.list) chosen.clear();
    const box = (row) => checkbox(`Choose ${row.text}`, (checked) => choose([row], checked));
    shown = { list: url(), rows, total, boxes: new Map(rows.map((row) => [row.id, box(row)])) };
    // A verdict names each query as it was last shown.
    const ticked = rows.filter(({ id }) => chosen.has(id));
    choose(ticked, true);
    onAnswer?.(answer);
  }

  const ticks = { title: pageBox, kind: "check", cell: ({ id }) => h("label", shown.boxes.get(id)) };
  return table(node, { ...options, url, bar, onAnswer: takeAnswer, columns: (answer) => [ticks, ...columns(answer)] });
}

const checkbox = (ariaLabel, set) =>
  h("input", { type: "checkbox", ariaLabel, onchange: ({ target }) => set(target.checked) });
