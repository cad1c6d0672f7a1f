// The name under which this browser's verdicts are recorded.
import { byId } from "./dom.js";

const input = byId("reviewer");

export const randomKey = () =>
  [...crypto.getRandomValues(new Uint8Array(12))].map((byte) => byte.toString(16).padStart(2, "0")).join("");

/** Tells this browser from others, whatever name is typed. */
export const browser = localStorage.getItem("browser") ?? randomKey();
const anonymous = `Anonymous ${browser.slice(0, 4)}`;

export const reviewer = () => input.value.trim() || anonymous;
export const isOwn = (name) => [reviewer(), anonymous].includes(name);

localStorage.setItem("browser", browser);
input.title = `With no name, your verdicts are recorded as ${anonymous}.`;
input.value = localStorage.getItem("reviewer") ?? "";
input.oninput = () => localStorage.setItem("reviewer", input.value);
input.onkeydown = ({ key }) => {
  if (["Enter", "Escape"].includes(key)) input.blur();
};
