// The Tempura paper's interface: the overview, the focused template with its neighbours, and the queries.
import "../shared/filters.js";
import "./templates/box.js";
import "./templates/focus.js";
import "./templates/overview.js";
import "./templates/queries.js";
import "./templates/saved.js";
