import { link } from "../../shared/address.js";

/** The changes to the address that make a pattern the focused one. */
export const focusOn = (pattern) => ({ pattern, move: "", neighbour: "" });

export const focusLink = (pattern, ...children) => link(focusOn(pattern), ...children);
