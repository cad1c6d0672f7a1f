import { link } from "../../shared/address.js";

/** The URL parameters of the Queries panel's search and filters. */
export const QUERY_FILTERS = ["regex", "label", "prediction", "wrong"];

/** The URL parameters that make a pattern the focused one. */
export const focusOn = (pattern) => ({ pattern, move: "", neighbour: "" });

export const focusLink = (pattern, ...children) => link(focusOn(pattern), ...children);
