// What test_random_clicks.py runs in each page. It knows no page, only the kinds of control and the one table.
let requests = 0;
const send = window.fetch;
window.fetch = (...parameters) => {
  requests += 1;
  return send(...parameters).finally(() => (requests -= 1));
};
const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
const visible = (selector, within = document) =>
  [...within.querySelectorAll(selector)].filter((node) => node.checkVisibility());
const numbers = (node) => (node.textContent.match(/\d[\d,]*/g) ?? []).map((text) => Number(text.replaceAll(",", "")));
const pick = (items, chance) => items[Math.floor(chance * items.length)];

/** Files, addresses of models and links to other pages are left to the tests that know what they lead to. */
function isUsable(node) {
  if (node.disabled || node.matches("[type=file], [type=url], [name*=url], [name*=endpoint]")) return false;
  const address = node.matches("a") && new URL(node.getAttribute("href"), location);
  return !address || (address.origin === location.origin && address.pathname === location.pathname && !node.target);
}

/** Controls by kind, so that fifty rows are no likelier to be used than one button. */
function kinds() {
  const layer = [...document.querySelectorAll(":modal")].at(-1);
  const controls = visible("a[href], button, input, select, textarea, summary, [role=option], tr.acts", layer);
  const kind = (node) => [node.tagName, node.type, node.getAttribute("class"), node.closest("[id]")?.id].join();
  return [...Map.groupBy(controls.filter(isUsable), kind).values()];
}

let last = null;

// A new document would cut the walk's calls short at any moment, so the test loads it between two steps.
navigation.addEventListener("navigate", (event) => {
  if (event.destination.sameDocument) return;
  event.preventDefault();
  if (new URL(event.destination.url).pathname === location.pathname) monkey.wanted = event.destination.url;
});

async function use(node, chance, text) {
  if (node.matches("select")) node.value = pick([...node.options].filter(({ hidden }) => !hidden), chance)?.value;
  else if (node.matches("[type=date]")) node.value = pick(["", "2026-03-01", "2030-01-01"], chance);
  else if (node.matches("textarea, input:not([type=checkbox], [type=radio], [type=submit])")) node.value = text;
  else return node.dispatchEvent(new MouseEvent("click", { bubbles: true, cancelable: true }));
  for (const name of ["input", "change"]) node.dispatchEvent(new Event(name, { bubbles: true }));
  if (!node.matches("select")) await pause(200); // typing is debounced
  if (node.matches("[role=combobox]")) node.form?.requestSubmit();
}

window.monkey = {
  /** The address of this page that a control asked to load. */
  wanted: null,

  /** Use one control, the last one again, or Back. The `chances` are random numbers. Says what was done. */
  async step([move, kind, member, value], text) {
    if (move < 0.07 && navigation.entries()[navigation.currentEntry.index - 1]?.sameDocument) {
      await navigation.back().finished.catch(() => {}); // the page may have moved on meanwhile
      return "Back";
    }
    const offered = kinds();
    if (!offered.length) return "nothing";
    last = move > 0.75 && offered.flat().includes(last) ? last : pick(pick(offered, kind), member);
    const name = `${last.tagName} ${last.ariaLabel ?? last.textContent.trim().slice(0, 40)}`;
    await use(last, value, text);
    return `${name} ${last.value ?? ""}`;
  },

  /** What each table says of its length, once no request is under way. */
  async tables() {
    do await pause(15);
    while (requests);
    return visible(".table:has(> .pager, > .nothing)").map((table) => {
      const own = (selector) => table.querySelector(`:scope > ${selector}`);
      const pager = own(".pager > span") ? numbers(own(".pager > span")) : [0];
      return {
        name: table.id,
        total: pager.at(-1),
        range: pager.length > 1 ? pager[1] - pager[0] + 1 : pager[0],
        rows: table.querySelectorAll(":scope > table > tbody > tr:not(.details)").length,
        headings: visible(`[data-counts="${table.id}"]`).flatMap(numbers),
        ticked: table.querySelectorAll(":scope > table > tbody > tr > td.check :checked").length,
        chosen: own(".chosen:not([hidden]) b") && numbers(own(".chosen b"))[0],
        csv: own(".pager > a[href*='format=csv']")?.href,
        export: table.parentElement.querySelector(":scope > header a.export")?.href,
      };
    });
  },
};
