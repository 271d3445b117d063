// Shows an outcome. Only the report's own markup is parsed; everything else is set as text.
import { changed, fragmentOf, pairsOf, withGpu } from "./address.js";
import { byId, element } from "./dom.js";
import { explainTerms } from "./terms.js";

const LONGEST_SHOWN_KEY = 40;

/**
 * @param {string} text
 * @param {import("./address.js").State} state
 * @param {string} ariaLabel
 */
function linkTo(text, state, ariaLabel) {
  return element("a", { href: fragmentOf(state), ariaLabel }, text);
}

/**
 * @param {import("./address.js").State} state
 * @param {import("./planner.js").Problem} problem
 */
function problemItem(state, { key, message }) {
  if (key === undefined) return element("li", {}, message);
  const name = key.slice(0, LONGEST_SHOWN_KEY);
  const remove = linkTo("Remove", changed(state, [[key, ""]]), `Remove ${name}`);
  return element("li", {}, element("span", {}, `${name}: ${message}`), " ", remove);
}

/** @param {import("./planner.js").Reply} reply */
function showSections(reply) {
  byId("headline").innerHTML = reply.one("headline") || "No answer until the input is corrected";
  for (const section of document.querySelectorAll("[data-section]")) {
    section.innerHTML = reply.one(`section_${section.getAttribute("data-section")}`);
  }
  for (const chart of document.querySelectorAll("svg")) {
    const axes = [...chart.querySelectorAll("text")].filter((text) =>
      /^[a-z]/.test(text.innerHTML),
    );
    chart.ariaLabel = `Chart of ${axes[1].textContent} against ${axes[0].textContent}`;
  }
}

/**
 * @param {import("./address.js").State} state
 * @param {import("./planner.js").Reply} reply
 */
function addLinks(state, reply) {
  for (const [name, section] of Object.entries({ try: "tries", gain: "changes" })) {
    const items = document.querySelectorAll(`[data-section=${section}] .item`);
    reply.all(name).forEach((keys, index) => {
      const label = `Plan it: ${items[index].textContent}`;
      items[index].append(" ", linkTo("Plan it", changed(state, pairsOf(keys)), label));
    });
  }
  const cells = document.querySelectorAll("[data-section=others] td:first-child");
  reply.all("other").forEach((name, index) => {
    const href = fragmentOf(withGpu(state, "gpu", name));
    cells[index].replaceChildren(element("a", { href }, ...cells[index].childNodes));
  });
}

/**
 * @param {import("./address.js").State} state
 * @param {import("./planner.js").Outcome} outcome
 */
export function showResults(state, { problems, reply }) {
  byId("problems").replaceChildren(...problems.map((problem) => problemItem(state, problem)));
  byId("results").hidden = problems.length > 0;
  byId("plan").hidden = !reply.one("picked");
  byId("verdict").dataset.tone = problems.length ? "bad" : reply.one("tone");
  byId("occupancy").hidden = !reply.one("percent");
  byId("percent").textContent = reply.one("percent");
  byId("measure").textContent = reply.one("measure");
  byId("slots").replaceChildren(
    ...reply.all("slot").map((className) => element("i", { className })),
  );
  showSections(reply);
  addLinks(state, reply);
  explainTerms(byId("results"));
}
