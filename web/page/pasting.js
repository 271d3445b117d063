// The box for a compiler's log, and the list of its kernels.
import { changed, withGpu } from "./address.js";
import { byId } from "./dom.js";
import { kernelsOf } from "./log.js";

const logBox = /** @type {HTMLTextAreaElement} */ (byId("log"));
const kernelList = /** @type {HTMLSelectElement} */ (byId("log-kernels"));
/** @type {import("./log.js").LoggedKernel[]} */
let logged = [];

/** @param {string} arch of the GPU on show, whose kernels are preferred */
function readLog(arch) {
  logged = [];
  byId("log-status").textContent = "";
  try {
    if (logBox.value.trim()) logged = kernelsOf(logBox.value);
  } catch (error) {
    const { message } = /** @type {Error} */ (error);
    byId("log-status").textContent = `The log was not used. ${message}`;
  }
  const names = logged.map((k) => `${k.symbol || "(unnamed)"}${k.arch && `, for ${k.arch}`}`);
  kernelList.replaceChildren(...names.map((name) => new Option(name)));
  kernelList.hidden = logged.length === 0;
  kernelList.selectedIndex = Math.max(
    logged.findIndex((kernel) => kernel.arch === arch),
    0,
  );
}

/**
 * @param {import("./address.js").State} state
 * @param {EventTarget | null} control
 * @param {string} arch of the GPU on show
 * @returns {import("./address.js").State | null} null if the log has no kernel
 */
export function stateFromLog(state, control, arch) {
  if (control === logBox) readLog(arch);
  const kernel = logged[kernelList.selectedIndex];
  if (!kernel) return null;
  const isOther = kernel.arch !== "" && kernel.arch !== arch;
  const switched = isOther ? `It is compiled for ${kernel.arch}, so that is shown. ` : "";
  byId("log-status").textContent =
    `${switched}A log does not give the block size or the dynamic shared memory: set yours.`;
  return changed(isOther ? withGpu(state, "arch", kernel.arch) : state, kernel.figures);
}
