// Keeps the list of sources current.
import { repeat } from "./api.js";

let shown = document.querySelector("main").innerHTML;

repeat(async () => {
  const response = await fetch(location, { headers: { Accept: "text/html" } });
  const main = new DOMParser().parseFromString(await response.text(), "text/html").querySelector("main");
  if (main.innerHTML === shown) return;
  shown = main.innerHTML;
  document.querySelector("main").replaceWith(main);
}, 1500);
