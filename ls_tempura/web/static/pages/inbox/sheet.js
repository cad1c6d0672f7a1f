// The queries that are on the screen to be labelled together. They never change while they are.
import { fill, h } from "../../shared/dom.js";
import { failed, waiting } from "../../shared/outbox.js";
import { label, number } from "../../shared/text.js";
import { failureWord } from "../../shared/verdicts.js";

const holds = (entry, id) => entry.ids?.includes(id) || entry.queries.some((query) => query.id === id);

/** One text, with the queries that have it. */
class Row {
  isTicked = true;
  /** A label of its own, as `{name, isNew}`. */
  own = null;
  /** Whether it has left the inbox since it was shown. */
  isGone = false;

  constructor(query, isOdd, onTouch) {
    Object.assign(this, { query, isOdd, notes: h("span.row") });
    this.box = h("input", { type: "checkbox", tabIndex: -1, ariaLabel: query.text });
    this.box.onchange = () => {
      this.isTicked = this.box.checked;
      this.box.blur();
      onTouch(this);
    };
    const onclick = ({ target }) => target !== this.box && onTouch(this);
    this.node = h("li", { onclick }, this.box, h("span.text", { dir: "auto" }, query.text), this.notes);
  }

  get sending() {
    return waiting().findLast((entry) => holds(entry, this.query.id));
  }

  get isOpen() {
    return !this.isGone && !this.sending;
  }

  /** Its queries as a verdict's, with its own label or else this one. */
  labelled(shared) {
    const [{ name, isNew }, { id, text, action, repeats }] = [this.own ?? shared, this.query];
    return [{ id, action }, ...repeats].map((one) => ({ ...one, text, label: "", new_label: name, isNew }));
  }

  draw(isCurrent) {
    const { query, sending } = this;
    const failure = !sending && failed().findLast((entry) => holds(entry, query.id));
    Object.assign(this.box, { checked: this.isTicked && !this.isGone, disabled: !this.isOpen });
    this.node.ariaCurrent = String(isCurrent);
    fill(
      this.notes,
      sending && h("small", sending.kind === "undo" ? "Undoing…" : "Saving…"),
      failure && h("small.unsaved", failureWord(failure)),
      this.isGone && !sending && h("small", "No longer in the inbox"),
      this.isOdd && !this.own && h("small.odd", "May not belong"),
      this.own && label(this.own.name),
      query.repeats.length > 0 && h("small", `${number(query.repeats.length + 1)} times`),
      query.frequency > 1 && h("small", `traffic ${number(query.frequency)}`),
    );
  }
}

export class Sheet {
  /** `place` is the address's parameters for it, and `suggestion` is `{name, isNew}` if there is one. */
  constructor(queries, isOdd, details, onChange) {
    const onTouch = (row) => {
      this.current = row;
      onChange();
    };
    this.rows = queries.map((query) => new Row(query, isOdd(query), onTouch));
    if (!details.place.like) this.rows.sort((a, b) => b.isOdd - a.isOdd); // those that need most care come first
    Object.assign(this, details, { current: this.rows[0] });
  }

  get ids() {
    return this.rows.map((row) => row.query.id);
  }

  get ticked() {
    return this.rows.filter((row) => row.isTicked && row.isOpen);
  }

  step(by) {
    this.current = this.rows[this.rows.indexOf(this.current) + by] ?? this.current;
    this.current.node.scrollIntoView({ block: "nearest" });
  }

  draw() {
    for (const row of this.rows) row.draw(row === this.current);
  }
}
