import { link, picked, state } from "../../shared/address.js";
import { route } from "../../shared/api.js";

/** The URL parameters of the Queries panel's search and filters. */
export const QUERY_FILTERS = ["regex", "label", "prediction", "wrong"];

/** The URL parameters that close the open query, and forget the forms that were clicked in it. */
export const NO_QUERY = { query: "", forms: "" };

/** The URL parameters that make a pattern the focused one. A search or an open query was about the last one. */
export const focusOn = (pattern) => ({ pattern, move: "", neighbour: "", regex: "", first: "", ...NO_QUERY });

export const focusLink = (pattern, ...children) => link(focusOn(pattern), ...children);

/** The list that the Queries panel shows. */
export const shownQueries = () =>
  route("match", { pattern: state.pattern || "...", ...picked(...QUERY_FILTERS, "first") });
