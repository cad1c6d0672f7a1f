// One flag in the queue. It says only what the server has confirmed, and what the outbox still holds.
import { fill, h } from "../../shared/dom.js";
import { failed, unreachable, waiting } from "../../shared/outbox.js";
import { isOwn } from "../../shared/reviewer.js";
import { source } from "../../shared/source.js";
import { queries } from "../../shared/text.js";
import { failureWord, unmark } from "../../shared/verdicts.js";

const by = (name) => (isOwn(name) ? "" : ` by ${name}`);
const said = ({ kind, label, reviewer }) =>
  (({ dismiss: "Dismissed", defer: "Deferred" })[kind] ?? `Changed to ${label}`) + by(reviewer);

export class Row {
  /** The verdict that closed it, as `{action, kind, reviewer, label}`. */
  answer = null;
  /** Whether the server still lists it as a flag. */
  isListed = true;
  /** Counts the receipts that have changed it. */
  receipts = 0;
  #undoneBy = null;
  #isCurrent = false;
  /** A newer version of the flag, which waits until the reviewer has left this one. */
  #newer = null;
  #drawn = "";

  constructor(flag, group, onclick) {
    Object.assign(this, { flag, group, button: h("button", { tabIndex: -1, onclick }) });
  }

  /** The outbox's entry that is on its way for it. In a file, one reaches every row with its text and label. */
  get sending() {
    const isRepeat = ({ text, label }) => !source.url && text === this.flag.text && label === this.flag.label;
    return waiting().findLast((entry) => this.#isIn(entry) || entry.queries.some(isRepeat));
  }

  get failure() {
    return failed().findLast((entry) => this.#isIn(entry));
  }

  /** Whether it can take a verdict. A flag that lapses while it is being read still can. */
  get isOpen() {
    return !this.answer && !this.sending && (this.isListed || this.#isCurrent);
  }

  /** What became of it, in words. */
  get outcome() {
    if (this.sending) return unreachable ? "Not sent yet" : this.sending.kind === "undo" ? "Undoing…" : "Saving…";
    if (this.answer) return said(this.answer);
    if (!this.isOpen) return "No longer flagged";
    return this.#undoneBy && !isOwn(this.#undoneBy) ? `Undone by ${this.#undoneBy}` : "";
  }

  enter() {
    this.#isCurrent = true;
    this.button.ariaCurrent = "true";
    this.button.scrollIntoView({ block: "nearest" });
  }

  leave() {
    [this.flag, this.#newer, this.#isCurrent] = [this.#newer ?? this.flag, null, false];
    this.button.ariaCurrent = "false";
  }

  /** Take in an action that the server confirmed for this query's `choice`, or its undoing. */
  confirm({ id, kind, reviewer, undone, undone_by }, choice) {
    this.answer = undone ? null : { action: id, kind, reviewer, label: choice.new_label };
    [this.isListed, this.#undoneBy] = [undone, undone ? undone_by : null];
    this.receipts += 1;
  }

  /** Take in a row of `POST answers`. While verdicts are `pending`, an undone flag may not be listed again yet. */
  revise({ flag, answer, undone_by } = {}, pending) {
    const isSame = (other) => ["text", "label", "action"].every((field) => other[field] === this.flag[field]);
    if (flag && this.#isCurrent && this.isOpen && (isSame(flag) || !this.failure)) this.#newer = flag;
    else if (flag && JSON.stringify(flag) !== JSON.stringify(this.flag)) [this.flag, this.#newer] = [flag, null];
    this.answer = !flag && answer && answer.action !== this.flag.action ? answer : null;
    this.isListed = Boolean(flag || (!this.answer && undone_by && pending));
    this.#undoneBy = undone_by;
    if (answer && answer.action === this.failure?.failedAction) unmark([this.flag.id]); // the write landed late
  }

  draw() {
    const { flag, failure, sending, outcome } = this;
    const change = [...new Set([flag.label, flag.suggestion])].filter(Boolean).join(" → ") || "no label";
    const size = flag.members?.length > 1 && queries(flag.members.length);
    const usual = this.isOpen ? [size, change, outcome].filter(Boolean).join(" · ") : outcome;
    const note = failure && !sending ? `${failureWord(failure)}: ${this.answer ? outcome : failure.error}` : usual;
    const look = sending ? "saving" : failure ? "unsaved" : this.answer ? "answered" : this.isOpen ? "" : "gone";
    const drawn = JSON.stringify([flag.text, note, look]);
    if (drawn !== this.#drawn) fill(this.button, h("span", flag.text), h("small", note)).className = look;
    this.#drawn = drawn;
  }

  #isIn(entry) {
    return entry.ids?.includes(this.flag.id) || entry.queries.some(({ id }) => id === this.flag.id);
  }
}
