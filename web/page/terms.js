// Explains each term where it stands, when it is pointed at or has the focus.
import { element } from "./dom.js";

/** @type {[RegExp, string, string][]} a term in the report, the control for it, and its meaning */
// biome-ignore format: one term a line
const TERMS = [
  [/\boccupancy\b/i, "", "The share of an SM's warp slots that are filled. More is not always faster."],
  [/\bSMs?\b/, "sms", "A streaming multiprocessor: one of the GPU's cores. Each block runs on one."],
  [/\bwarps?\b/, "", "32 threads that run together. A block is rounded up to whole warps."],
  [/\bwaves?\b/, "", "As many blocks as run at once. A grid of 1.1 waves may take as long as 2."],
  [/\bblock slots\b/, "", "An SM holds only so many blocks, however small they are."],
  [/\bregisters\b/, "regs", "Each thread's fastest storage. The compiler chooses how many, and all blocks on an SM share one file of them."],
  [/\bshared memory\b/, "smem", "Fast memory that a block's threads share. The dynamic part is the third figure in <<<grid, block, bytes>>>."],
  [/\bbarriers\b/, "barriers", "Points at which a block's warps wait for each other. __syncthreads() uses one."],
  [/\bspills?\b/, "spills", "Values that did not fit in registers, and so go to slower memory. ptxas prints them as spill stores."],
  [/\bcarve-out\b/, "carveout", "The part of an SM's L1 cache that is set aside as shared memory."],
  [/\bgrid\b/, "grid", "All blocks of a launch: the first figure in <<<grid, block>>>."],
  [/\bclusters?\b/i, "cluster", "Blocks that run at once on neighbouring SMs, and can reach each other's shared memory."],
  [/\breserved\b/, "", "The driver takes this much shared memory from each block for itself."],
  [/\bstatic shared memory\b/, "static-smem", "The __shared__ arrays whose size is in the source. ptxas prints it as smem."],
  [/\bthreads per block\b/, "threads", "The second figure in <<<grid, block>>>."],
  [/\btensor memory\b/, "tmem-columns", "Memory for the tensor cores of data-centre Blackwell GPUs, taken in columns."],
  [/\blaunch bounds\b/, "launch-bounds", "The first figure of __launch_bounds__: the largest block that the kernel allows."],
  [/\bMIG\b/, "mig", "A fixed part of a GPU that acts as a GPU of its own."],
  [/\bcooperative\b/, "cooperative", "A launch whose blocks must all run at once, so that they can wait for each other."],
  [/\bopt-in\b/, "no-opt-in", "The cudaFuncSetAttribute call that allows over 48 KiB of shared memory, or clusters of over 8."],
];

/** @param {HTMLElement} form */
export function explainControls(form) {
  for (const [, name, meaning] of TERMS) {
    const control = name ? form.querySelector(`[name=${name}]`) : null;
    control?.setAttribute("aria-description", meaning);
    control?.closest("label")?.setAttribute("data-meaning", meaning);
  }
}

/** @param {Text} text */
function isProse({ parentElement }) {
  return (
    parentElement?.closest("[data-section]") && !parentElement.closest("dfn, code, svg, a, h2")
  );
}

/**
 * Marks the first use of each term.
 * @param {Element} section
 */
export function explainTerms(section) {
  for (const [pattern, , meaning] of TERMS) {
    const walker = document.createTreeWalker(section, NodeFilter.SHOW_TEXT);
    while (walker.nextNode()) {
      const text = /** @type {Text} */ (walker.currentNode);
      const found = pattern.exec(text.data);
      if (!found || !isProse(text)) continue;
      const word = text.splitText(found.index);
      word.splitText(found[0].length);
      const term = element("dfn", { tabIndex: 0 }, word.data);
      term.dataset.meaning = meaning;
      term.setAttribute("aria-description", meaning);
      word.replaceWith(term);
      break;
    }
  }
}
