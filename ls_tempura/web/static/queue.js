// The list of flags. Rows are only ever added at the end, so nothing moves under the cursor.
import { get } from "./api.js";
import { element } from "./parts.js";

const PAGE = 100;

export class Queue {
  /** Each row is `{flag, outcome, button}`; `outcome` is empty until the flag is answered. */
  rows = new Map();
  current = null;
  /** How many flags the server has beyond these rows. */
  unloaded = 0;

  constructor(list, url, onChange) {
    Object.assign(this, { list, url, onChange });
  }

  get open() {
    return [...this.rows.values()].filter((row) => !row.outcome);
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
    const { rows } = await get(this.url, { id });
    if (rows.length && !this.rows.has(id)) this.#add(rows[0]);
    return this.rows.get(id);
  }

  /** Bring the rows near the cursor up to date. The one being read stays as it is, unless a verdict on it was refused. */
  async revise() {
    const all = [...this.rows.values()];
    const near = all.slice(Math.max(0, all.indexOf(this.current) - PAGE / 2)).slice(0, PAGE);
    const answers = near.map((row) => row.answers);
    const { rows } = await get(this.url, [["limit", PAGE], ...near.map((row) => ["id", row.flag.id])]);
    near.forEach((row, i) => {
      if ((row === this.current && !row.refused) || row.mine || row.answers !== answers[i]) return;
      const flag = rows.find(({ id }) => id === row.flag.id);
      this.#draw(Object.assign(row, { flag: flag ?? row.flag, outcome: flag ? "" : "No longer flagged" }));
    });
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
    const row = { flag, outcome: "", mine: false, refused: false, answers: 0 };
    row.button = element("button", { tabIndex: -1, onclick: () => this.select(row) });
    this.rows.set(flag.id, row);
    this.list.append(element("li", {}, row.button));
    this.#draw(row);
  }

  #draw({ flag, outcome, button }) {
    const change = [...new Set([flag.label, flag.suggestion])].filter(Boolean).join(" → ");
    const caption = flag.kind === "conflict" ? change : [flag.kind, change].filter(Boolean).join(": ");
    button.className = outcome ? "answered" : "";
    button.replaceChildren(element("span", {}, flag.text), element("small", {}, outcome || caption));
  }
}
