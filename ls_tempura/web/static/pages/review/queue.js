// The flags in their groups. Rows are only ever added at the end, so nothing moves under the cursor.
import { get } from "../../shared/api.js";
import { fill, h } from "../../shared/dom.js";
import { template } from "../../shared/text.js";
import { KINDS } from "./detail.js";

const PAGE = 100;

export class Queue {
  /** Each row is `{flag, outcome, button, group}`; `outcome` is empty until the flag is answered. */
  rows = new Map();
  current = null;
  /** How many flags the server has beyond these rows. */
  unloaded = 0;
  isLoaded = false;
  node = h("div");
  #lastGroup = null;

  constructor(url, { onChange, onAcceptGroup }) {
    Object.assign(this, { url, onChange, onAcceptGroup });
  }

  get open() {
    return [...this.rows.values()].filter((row) => !row.outcome);
  }

  /** The rows of those queries that are here. */
  rowsOf(queries) {
    return queries.map(({ id }) => this.rows.get(id)).filter(Boolean);
  }

  /** The rows that accepting a group would fix. */
  acceptable(group) {
    return group.rows.filter((row) => !row.outcome && row.flag.suggestion);
  }

  /** Append the likeliest flags that are not here yet. */
  async extend() {
    for (let offset = 0; ; offset += PAGE) {
      const { rows, total } = await get(this.url, { offset, limit: PAGE });
      const fresh = rows.filter((flag) => !this.rows.has(flag.id));
      fresh.forEach((flag) => this.#add(flag));
      const last = offset + PAGE >= total;
      this.unloaded = last ? 0 : Math.max(0, total - this.open.length);
      if (last || fresh.length) return this.onChange();
    }
  }

  /** The row of one flag, wherever it ranks. */
  async find(id) {
    const [flag] = this.rows.has(id) ? [] : (await get(this.url, { id })).rows;
    if (flag && !this.rows.has(id)) this.#add(flag);
    return this.rows.get(id);
  }

  /** Bring the rows near the cursor up to date. The one being read stays as it is, unless a verdict on it was refused. */
  async revise() {
    const all = [...this.rows.values()];
    const near = all.slice(Math.max(0, all.indexOf(this.current) - PAGE / 2)).slice(0, PAGE);
    const answers = near.map((row) => row.answers);
    const { rows } = await get(this.url, { limit: PAGE, id: near.map((row) => row.flag.id) });
    near.forEach((row, i) => {
      if ((row === this.current && !row.refused) || row.mine || row.answers !== answers[i]) return;
      const flag = rows.find(({ id }) => id === row.flag.id);
      this.#draw(Object.assign(row, { flag: flag ?? row.flag, outcome: flag ? "" : "No longer flagged" }));
    });
    this.onChange();
  }

  /** Record the reviewer's own verdict, or with an empty outcome take it back. */
  answer(row, outcome, refused = false) {
    this.#draw(Object.assign(row, { outcome, refused, mine: Boolean(outcome), answers: row.answers + 1 }));
  }

  select(row) {
    if (this.current) this.current.button.ariaCurrent = "false";
    this.current = row ?? null;
    if (row) {
      row.button.ariaCurrent = "true";
      row.button.scrollIntoView({ block: "nearest" });
    }
    this.onChange();
  }

  step(by) {
    const all = [...this.rows.values()];
    this.select(this.current ? (all[all.indexOf(this.current) + by] ?? this.current) : all.at(-1));
  }

  /** Go to the next flag with no verdict, wrapping round. */
  advance() {
    const all = [...this.rows.values()];
    this.select(all.slice(all.indexOf(this.current) + 1).find((row) => !row.outcome) ?? this.open[0]);
  }

  #add(flag) {
    const group = this.#lastGroup?.name === flag.group ? this.#lastGroup : this.#addGroup(flag);
    const row = { flag, group, outcome: "", mine: false, refused: false, answers: 0 };
    row.button = h("button", { tabIndex: -1, onclick: () => this.select(row) });
    this.rows.set(flag.id, row);
    group.rows.push(row);
    group.list.append(h("li", row.button));
    this.#draw(row);
  }

  #addGroup(flag) {
    const group = { name: flag.group, rows: [], list: h("ol") };
    group.accept = h("button.plain", { tabIndex: -1, onclick: () => this.onAcceptGroup(group) });
    const title = flag.template
      ? template(flag.template)
      : flag.kind === "conflict"
        ? `Close to ${flag.suggestion}`
        : KINDS[flag.kind];
    this.node.append(h("div.group", h("header", h("h3", title), group.accept), group.list));
    return (this.#lastGroup = group);
  }

  #draw({ flag, outcome, button, group }) {
    const change = [...new Set([flag.label, flag.suggestion])].filter(Boolean).join(" → ");
    fill(button, h("span", flag.text), h("small", outcome || change || "no label")).className = outcome
      ? "answered"
      : "";
    const count = this.acceptable(group).length;
    fill(group.accept, `Accept ${count}`).hidden = count < 2;
  }
}
