// The form: from the state to the controls, and back.
import { changed, pairsOf, withGpu } from "./address.js";
import { byId, element } from "./dom.js";

const form = byId("controls");
const picker = /** @type {HTMLSelectElement} */ (byId("picker"));

/** @param {import("./planner.js").Reply} catalog */
export function listGpus(catalog) {
  const gpus = catalog.all("gpu").map((id, index) => ({
    id,
    name: catalog.all("gpu_name")[index].replace(/^NVIDIA /, ""),
    arch: catalog.all("gpu_arch")[index],
  }));
  gpus.sort((a, b) => a.name.localeCompare(b.name, "en", { numeric: true }));
  const groups = catalog.all("arch").map((arch, index) => {
    const label = `${catalog.all("family")[index]} ${arch}`;
    const own = gpus.filter((gpu) => gpu.arch === arch);
    return element(
      "optgroup",
      { label },
      new Option(`Any ${label}`, `arch=${arch}`),
      ...own.map((gpu) => new Option(gpu.name, `gpu=${encodeURIComponent(gpu.id)}`)),
    );
  });
  picker.append(new Option("None picked", "gpu="), ...groups.reverse());
  byId("gpu-names").append(...gpus.map((gpu) => new Option(gpu.name, gpu.id)));
}

/**
 * @param {import("./address.js").State} state
 * @param {HTMLInputElement} control that the user has changed
 */
export function stateAfter(state, control) {
  if (control.id === picker.id) return withGpu(state, ...pairsOf(control.value)[0]);
  const key = control.dataset.key ?? control.name;
  const value = control.type === "checkbox" && !control.checked ? "" : control.value.trim();
  return key === "gpu" ? withGpu(state, key, value) : changed(state, [[key, value]]);
}

/**
 * @param {import("./address.js").State} state
 * @param {import("./planner.js").Outcome} outcome
 * @param {EventTarget | null} inUse is left as the user has it
 */
export function showControls(state, { problems, reply }, inUse) {
  const more = /** @type {HTMLDetailsElement} */ (byId("more"));
  for (const control of form.querySelectorAll("input")) {
    const key = control.dataset.key ?? control.name;
    const isRefused = problems.some((problem) => problem.key === key);
    if (control.type === "text") control.ariaInvalid = String(isRefused);
    if (control.type === "range") control.max = reply.one(`${key}_most`) || control.max;
    if (control === inUse) continue;
    if (control.type === "text") control.value = state.get(key) ?? "";
    else if (control.type === "range") control.value = reply.one(key) || control.value;
    else if (!problems.length) control.checked = reply.one(`read_${key}`) === "true";
  }
  const policy = /** @type {HTMLSelectElement} */ (more.querySelector("select"));
  if (!problems.length)
    policy.selectedIndex = Number(reply.one("read_cluster-policy") !== "spread");
  if (!inUse) {
    const named = more.querySelectorAll("[name]");
    more.open ||= [...named].some((control) => state.has(control.getAttribute("name") ?? ""));
  }
  if (problems.length && inUse && inUse !== form.querySelector("[name=gpu]")) return;
  picker.value = `${state.has("arch") ? "arch" : "gpu"}=${encodeURIComponent(reply.one("picked"))}`;
  byId("mig-names").replaceChildren(...reply.all("mig").map((name) => new Option(name)));
}
