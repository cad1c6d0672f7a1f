// The flags in their groups. Rows are only ever added at the end, so nothing moves under the cursor.
import { get, post, route } from "../../shared/api.js";
import { fill, h } from "../../shared/dom.js";
import { template } from "../../shared/text.js";
import { KINDS } from "./detail.js";
import { Row } from "./row.js";

const PAGE = 100;
/** More flags are loaded when fewer open rows than this follow the cursor. */
const AHEAD = 10;
const ORDERS = { whole: "Likeliest first", audit: "In random order" };

export class Queue {
  rows = new Map();
  current = null;
  /** How many flags the server has for these filters, or null until it has said. */
  total = null;
  /** The names of the other reviewers, by the query that each is looking at. */
  others = new Map();
  /** Counts the receipts that came while it was shown. Each calls for an update. */
  receipts = 0;
  isLoaded = false;
  node = h("div");
  #groups = [];

  constructor(filters, { onChange, onAcceptGroup }) {
    Object.assign(this, { filters, onChange, onAcceptGroup });
  }

  get all() {
    return [...this.rows.values()];
  }

  get open() {
    return this.all.filter((row) => row.isOpen);
  }

  get runsShort() {
    const ahead = this.all.slice(this.all.indexOf(this.current) + 1).filter((row) => row.isOpen);
    return ahead.length < AHEAD && this.all.filter((row) => row.isListed).length < this.total;
  }

  /** The rows of those ids that are here. */
  rowsOf(ids) {
    return ids.map((id) => this.rows.get(id)).filter(Boolean);
  }

  /** The rows that accepting a group would fix. */
  acceptable(group) {
    return group.name ? group.rows.filter((row) => row.isOpen && row.flag.suggestion) : [];
  }

  /** Ask the server what became of each row, how many flags are left, and which are not here yet. */
  async update() {
    await this.#revise();
    // Past the flags, rows come a few at a time and only when needed, so that each verdict steers the next ones.
    const limit = this.filters.queue ? AHEAD : PAGE;
    for (let offset = 0; !offset || (offset < this.total && this.runsShort); offset += limit) {
      const { rows, total } = await get("flags", { ...this.filters, offset, limit });
      this.total = total;
      if (!this.filters.queue || this.runsShort) for (const flag of rows) this.add(flag);
    }
  }

  /** The row of one flag, wherever it ranks. */
  async find(id) {
    const [flag] = this.rows.has(id) ? [] : (await get("flags", { ...this.filters, id })).rows;
    return flag ? this.add(flag) : this.rows.get(id);
  }

  add(flag) {
    if (!this.rows.has(flag.id)) {
      const last = this.#groups.at(-1);
      const group = last && last.name === flag.group ? last : this.#addGroup(flag);
      const row = new Row(flag, group, () => this.select(row));
      this.rows.set(flag.id, row);
      group.rows.push(row);
      group.list.append(h("li", row.button));
    }
    return this.rows.get(flag.id);
  }

  moveTo(row) {
    if (row !== this.current) this.current?.leave();
    this.current = row ?? null;
    row?.enter();
  }

  /** Move at the reviewer's wish. */
  select(row) {
    this.moveTo(row);
    this.onChange();
  }

  step(by) {
    const { all } = this;
    this.select(this.current ? (all[all.indexOf(this.current) + by] ?? this.current) : all.at(-1));
  }

  /** Go to the next open flag, wrapping round. One that another reviewer is looking at comes last. */
  advance() {
    const next = this.all.indexOf(this.current) + 1;
    const open = [...this.all.slice(next), ...this.all.slice(0, next)].filter((row) => row.isOpen);
    this.select(open.find((row) => !this.others.has(row.flag.id)) ?? open[0]);
  }

  draw() {
    for (const group of this.#groups) {
      for (const row of group.rows) row.draw();
      const count = this.acceptable(group).length;
      if (group.count !== count) fill(group.accept, `Accept ${count}`).hidden = count < 2;
      group.count = count;
    }
  }

  async #revise() {
    const asked = this.all.map((row) => [row, row.receipts]);
    if (!asked.length) return;
    const { rows, pending } = await post(route("answers", this.filters), { ids: [...this.rows.keys()] });
    const news = new Map(rows.map((row) => [row.id, row]));
    // A receipt that came meanwhile is newer than this answer.
    for (const [row, receipts] of asked) if (row.receipts === receipts) row.revise(news.get(row.flag.id), pending);
  }

  #addGroup(flag) {
    const group = { name: flag.group, rows: [], list: h("ol") };
    group.accept = h("button.plain", { tabIndex: -1, onclick: (event) => this.onAcceptGroup(event, group) });
    const cause = flag.kind === "conflict" ? `Close to ${flag.suggestion}` : KINDS[flag.kind];
    const title = ORDERS[this.filters.queue] ?? (flag.template ? template(flag.template) : cause);
    this.node.append(h("div.group", h("header", h("h3", title), group.accept), group.list));
    this.#groups.push(group);
    return group;
  }
}
