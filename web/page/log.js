// Reads the output of ptxas -v. `occplan inspect` also reads wrapped, mixed and other logs.

/** @typedef {{symbol: string, arch: string, figures: [string, string][]}} LoggedKernel */

const LINE =
  /Compiling entry function\s+['‘"](?<symbol>[^'’"\s]+)['’"]\s+for\s+['‘"]sm_(?<sm>\d+)|Function properties for\s+(?<owner>\S+)|(?<!\d)(?<spills>\d+) bytes spill stores|Used (?<regs>\d+) registers(?<rest>.*)/gi;
const WHOLE =
  /^(,\s*(used \d+ barriers|\d+(\+\d+)? (bytes (smem|lmem|cmem\[\d+\]|cumulative stack size)|textures|surfaces|samplers)))*\s*$/i;

/**
 * @param {string} rest of the line that gives the registers
 * @returns {[string, string][]}
 */
function figuresIn(rest) {
  if (!WHOLE.test(rest)) throw new Error("A line with the registers is cut off or wrapped.");
  const smem = /(\d+)(?:\+(\d+))? bytes smem/i.exec(rest);
  const barriers = /used (\d+) barriers/i.exec(rest)?.[1] ?? "1";
  return [
    ["static-smem", smem ? String(Number(smem[1]) + Number(smem[2] ?? 0)) : ""],
    ["barriers", Number(barriers) > 1 ? barriers : ""],
  ];
}

/**
 * @param {string} text
 * @returns {LoggedKernel[]}
 * @throws {Error} with a sentence for the user
 */
export function kernelsOf(text) {
  /** @type {LoggedKernel[]} */
  const kernels = [];
  let entry = { symbol: "", arch: "" };
  let owner = "";
  let spills = "";
  // biome-ignore lint/suspicious/noControlCharactersInRegex: a terminal's colours
  for (const { groups = {} } of text.replace(/\x1b\[[\d;]*[mK]/g, "").matchAll(LINE)) {
    if (groups.symbol && entry.symbol)
      throw new Error("The lines of several kernels are mixed or missing. Build with -j1.");
    if (groups.symbol) {
      entry = { symbol: groups.symbol, arch: groups.sm.replace(/\d$/, ".$&") };
    } else if (groups.owner) {
      owner = groups.owner;
    } else if (groups.spills && (owner === entry.symbol || !entry.symbol)) {
      spills = Number(groups.spills) ? groups.spills : "";
    } else if (groups.regs) {
      const rest = figuresIn(groups.rest);
      kernels.push({ ...entry, figures: [["regs", groups.regs], ["spills", spills], ...rest] });
      entry = { symbol: "", arch: "" };
      spills = "";
    }
  }
  if (entry.symbol) throw new Error("The log ends before its last kernel's registers.");
  if (!kernels.length) throw new Error('It has no line such as "Used 40 registers".');
  return kernels;
}
