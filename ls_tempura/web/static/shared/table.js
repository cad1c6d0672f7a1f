// The one table: sorted and paged by the server, with its state in the address and a download in its foot.
import { go, href, state, watch } from "./address.js";
import { route } from "./api.js";
import { h } from "./dom.js";
import { number, sentence } from "./text.js";
import { view } from "./view.js";

/**
 * `url()` gives the list, and `name` keeps its parameters apart from other tables'.
 * `columns` is a list, or a function of the answer, of `{title, cell(row, answer), sort, kind, hint, note}`. `sort`
 * is the order that a first click gives, `kind` a class, and `note` a few words for the foot.
 * `empty` is a sentence, or a function that gives one.
 * `expand` is `{param, key(row), draw(row), resets}`, for rows that open. `isCurrent(row)` marks the one looked at.
 * `bar` is a node that stays in view above the pager.
 */
export function table(node, options) {
  const { name, url, columns, limit = 50, empty = "None.", expand, isCurrent, onAnswer, bar } = options;
  const [sort, offset] = ["sort", "offset"].map((part) => (name ? `${name}_${part}` : part));
  let list = null;
  let lines = [];

  function address(isForward) {
    const last = list;
    list = url() && route(url(), { sort: state[sort] });
    if (isForward && last && list !== last) history.replaceState(null, "", href({ [offset]: "" }));
    return list && route(list, { limit, offset: state[offset] });
  }

  function draw(answer) {
    onAnswer?.(answer);
    if (answer.total && !answer.rows.length) queueMicrotask(() => go({ [offset]: "" }, true));
    const shown = (columns.call ? columns(answer) : columns).filter(Boolean);
    lines = answer.rows.map((row) => line(row, shown, answer));
    if (!lines.length) return h("p.nothing", sentence(answer.remedy || (empty.call ? empty() : empty)));
    const body = h(
      "tbody",
      lines.map(({ tr }) => tr),
    );
    mark();
    return [
      h("table", h("thead", h("tr", shown.map(heading))), body),
      bar,
      foot(answer, shown.find(({ note }) => note)?.note),
    ];
  }

  function heading({ title, sort: first, kind = "", hint = "" }) {
    const column = first?.replace(/^-/, "");
    const direction = { [column]: "ascending", [`-${column}`]: "descending" }[state[sort]];
    const next = state[sort] === first ? (first === column ? `-${column}` : column) : direction ? "" : first;
    const content = first ? h("button", { onclick: () => go({ [sort]: next }) }, title) : title;
    return h(`th.${kind}`, { scope: "col", title: hint, ariaSort: direction ?? null }, content);
  }

  function line(row, shown, answer) {
    const tr = h(
      "tr",
      shown.map(({ cell, kind = "" }) => h(`td.${kind}`, cell(row, answer))),
    );
    const flip = () =>
      go({ [expand.param]: state[expand.param] === expand.key(row) ? "" : expand.key(row), ...expand.resets });
    const toggle = expand && h("button.toggle", { ariaLabel: "Details", onclick: flip });
    if (toggle) tr.querySelector("td.main").prepend(toggle);
    const action = toggle ?? tr.querySelector("td.main a");
    tr.classList.toggle("acts", Boolean(action));
    tr.onclick = ({ target }) => {
      if (!target.closest("a, button, input, label") && !String(getSelection())) action?.click();
    };
    return { row, tr, toggle, details: null };
  }

  function mark() {
    for (const one of lines) {
      one.tr.ariaCurrent = isCurrent?.(one.row) ? "true" : null;
      const isOpen = Boolean(expand) && state[expand.param] === expand.key(one.row);
      if (one.toggle) one.toggle.ariaExpanded = String(isOpen);
      if (isOpen === Boolean(one.details)) continue;
      one.details?.remove();
      one.details = isOpen ? h("tr.details", h("td", { colSpan: one.tr.cells.length }, expand.draw(one.row))) : null;
      if (isOpen) one.tr.after(one.details);
    }
  }

  function foot({ total, offset: at, rows }, note) {
    function turn(title, sign, to, disabled) {
      const onclick = () => {
        go({ [offset]: Math.max(to, 0) });
        if (node.getBoundingClientRect().top < 0) node.scrollIntoView();
      };
      return h("button.plain", { ariaLabel: title, disabled, onclick }, sign);
    }
    const isPaged = total > rows.length;
    return h(
      "div.pager",
      h(
        "span",
        isPaged ? `${number(at + 1)}–${number(at + rows.length)} of ${number(total)}` : `${number(total)} in all`,
      ),
      isPaged && [turn("Previous page", "‹", at - limit, !at), turn("Next page", "›", at + limit, at + limit >= total)],
      h("span.end", note),
      h("a", { href: route(list, { format: "csv" }), title: "Download every row" }, "CSV"),
      h("a", { href: route(list) }, "JSON"),
    );
  }

  node.classList.add("table");
  view(node, address, draw);
  const stop = watch(() => (lines.length && !node.isConnected ? stop() : mark()));
  return node;
}
