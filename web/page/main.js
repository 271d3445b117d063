// Keeps the address, the controls and the results in step.
import { changed, fragmentOf, pairsOf } from "./address.js";
import { listGpus, showControls, stateAfter } from "./controls.js";
import { byId, element } from "./dom.js";
import { stateFromLog } from "./pasting.js";
import { Reply, startPlanner } from "./planner.js";
import { showResults } from "./results.js";
import { copy, showCommand } from "./sharing.js";
import { explainControls } from "./terms.js";

// Browsers limit how often a page may change its address.
const ADDRESS_DELAY_MS = 300;
/** @type {[string, string][]} */
const UNKNOWN_TO_A_LOG = [
  ["threads", ""],
  ["smem", ""],
];

/** @param {string} id */
function embedded(id) {
  return Uint8Array.from(atob(byId(id).textContent ?? ""), (byte) => byte.charCodeAt(0));
}

const planner = await startPlanner(embedded("wasm"), embedded("cargo"));
/** @type {import("./address.js").State} */
let current = new Map();
let addressTimer = 0;
let shownArch = "";

/** @param {EventTarget | null} inUse */
function show(inUse) {
  clearTimeout(addressTimer);
  let outcome;
  try {
    outcome = planner.ask(current);
  } catch (error) {
    // The last answer must not stay on show.
    outcome = { problems: [{ message: `The calculator failed: ${error}` }], reply: new Reply() };
  }
  shownArch = outcome.reply.one("arch");
  showControls(current, outcome, inUse);
  showResults(current, outcome);
  showCommand(outcome.reply.all("word"));
}

function readAddress() {
  const pairs = pairsOf(location.hash.slice(1) || planner.catalog.one("start"));
  current = new Map(pairs);
  show(null);
  const overruled = pairs.filter(([key, value]) => current.get(key) !== value);
  const notes = overruled.map(
    ([key]) => `The address gives ${key} twice or more; the last is used.`,
  );
  byId("repeated").replaceChildren(...[...new Set(notes)].map((note) => element("p", {}, note)));
}

byId("controls").addEventListener("input", ({ target }) => {
  const control = /** @type {HTMLInputElement} */ (target);
  const isPasted = byId("pasting").contains(control);
  // The launch that the page opened with is no part of the user's kernel.
  const own = location.hash ? current : changed(current, UNKNOWN_TO_A_LOG);
  const next = isPasted ? stateFromLog(own, control, shownArch) : stateAfter(current, control);
  if (!next) return;
  current = next;
  show(isPasted ? null : target);
  byId("repeated").replaceChildren();
  const write = () => history.replaceState(null, "", fragmentOf(current));
  addressTimer = setTimeout(write, ADDRESS_DELAY_MS);
});

// The link that had the focus is gone once it is followed.
byId("details").addEventListener("click", ({ target }) => {
  if (!(target instanceof HTMLAnchorElement)) return;
  byId("headline").focus({ preventScroll: true });
  byId("verdict").parentElement?.scrollIntoView();
});

byId("copy-command").addEventListener("click", () => copy(byId("command").textContent ?? ""));
byId("copy-link").addEventListener("click", () => {
  copy(new URL(fragmentOf(current), location.href).href);
});
addEventListener("hashchange", readAddress);

byId("version").textContent = planner.catalog.one("version");
listGpus(planner.catalog);
explainControls(byId("controls"));
readAddress();
