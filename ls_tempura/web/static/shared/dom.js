// Making elements. Strings only ever become text nodes, never markup.

export const byId = (id) => document.getElementById(id);

/** `h("a.button", {href}, "Open")`. Properties are optional; those in `style` may be custom ones. */
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  const { style = {}, ...properties } = rest[0]?.constructor === Object ? rest.shift() : {};
  const node = Object.assign(document.createElement(tag), properties);
  node.classList.add(...classes.filter(Boolean));
  for (const [name, value] of Object.entries(style)) node.style.setProperty(name, value);
  return fill(node, rest);
}

export function svg(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return fill(node, children);
}

/** Replace a node's children. Lists are flattened, and false or missing ones are left out. */
export function fill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return node;
}

/** Send a form with `send`. Meanwhile it is busy; then its dialog closes, or it shows what went wrong,
 * and opens again if it was closed. An `AbortError` says that the person cancelled. */
export function onSubmit(form, send) {
  const [button, notice] = [form.querySelector(".primary"), h("p.notice.bad", { role: "alert" })];
  form.closest("dialog")?.addEventListener("close", () => notice.remove());
  form.onsubmit = async (event) => {
    event.preventDefault();
    notice.remove();
    Object.assign(button, { disabled: true, ariaBusy: "true" });
    try {
      await send(new FormData(form));
      form.closest("dialog")?.close();
    } catch (error) {
      if (error.name !== "AbortError") {
        button.parentElement.before(fill(notice, forForm(error.message, form)));
        form.closest("dialog:not([open])")?.showModal();
      }
    }
    Object.assign(button, { disabled: false, ariaBusy: "false" });
  };
}

/** The server's errors name command-line options. In a form, each becomes the title of its field. */
export function forForm(message, form) {
  const inWords = (_, options) => options.replaceAll(" --", " and --").replace(/(--\S+) /g, "$1 set to ");
  return message.replace(/`(--[^`]*)`/g, inWords).replace(/(?<=\s)--([a-z][a-z-]*)/g, (option, name) => {
    const field = form.querySelector(`[name=${name.replaceAll("-", "_")}], [data-option=${name}]`);
    if (!field) return name.endsWith("-column") ? name.replace("-", " ") : option;
    field.closest("details")?.setAttribute("open", "");
    return `the field “${field.ariaLabel ?? field.labels[0].textContent}”`;
  });
}

/** Let the arrow keys and Enter in `input` choose from `list`. Returns the function that sets what is offered. */
export function combobox(input, list, draw, choose) {
  let [items, at] = [[], 0];
  function offer(offered, first = 0) {
    [items, at] = [offered, first];
    const option = (item, i) => ({
      id: `${list.id}-${i}`,
      role: "option",
      ariaSelected: String(i === at),
      onclick: (event) => choose(item, event),
    });
    fill(
      list,
      items.map((item, i) => h("li", option(item, i), draw(item))),
    );
    list.hidden = !items.length;
    input.ariaExpanded = String(!list.hidden);
    input.setAttribute("aria-activedescendant", list.children[at]?.id ?? "");
    list.children[at]?.scrollIntoView({ block: "nearest" });
  }
  list.onmousedown = (event) => event.preventDefault(); // the input keeps the focus
  input.addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1, Enter: 0 }[event.key];
    if (step === undefined || !items.length || event.isComposing) return;
    event.preventDefault();
    if (step) offer(items, (at + step + items.length) % items.length);
    else choose(items[at], event);
  });
  return offer;
}

/** `act`, once the calls have paused for long enough that a word has been typed. */
export function whenTyped(act) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(act, 180);
  };
}

document.addEventListener("click", ({ target }) => {
  byId(target.closest("[data-opens]")?.dataset.opens)?.showModal();
  target.closest("[data-closes]")?.closest("dialog").close();
});
