// The part of the C runtime that JavaScript has already: printf, strtod and regular expressions.

/** The WebAssembly's memory, as texts and numbers. */
export class Heap {
  /**
   * @param {WebAssembly.Memory} memory
   * @param {(size: number) => number} allocate gives zeros
   */
  constructor(memory, allocate) {
    this.memory = memory;
    this.allocate = allocate;
  }

  /**
   * @param {number} address
   * @param {number} most bytes
   */
  text(address, most = Infinity) {
    const bytes = new Uint8Array(this.memory.buffer, address);
    return this.decoder.decode(bytes.subarray(0, Math.min(bytes.indexOf(0), most)));
  }

  /**
   * @param {string | Uint8Array} content
   * @returns {number} the address of a terminated copy
   */
  store(content) {
    const bytes = typeof content === "string" ? this.encoder.encode(content) : content;
    const address = this.allocate(bytes.length + 1);
    new Uint8Array(this.memory.buffer).set(bytes, address);
    return address;
  }

  encoder = new TextEncoder();
  decoder = new TextDecoder("utf-8", { ignoreBOM: true });
}

/**
 * C rounds a tie to the even digit, so 12.5% is 12%. JavaScript rounds it up.
 * @param {number} value
 * @param {number} decimals
 */
function fixed(value, decimals) {
  if (Math.abs(value) >= 1e21) return BigInt(value) + (0).toFixed(decimals).slice(1);
  const text = value.toFixed(decimals);
  const isTie = Math.abs(value * 2 ** (decimals + 1)) % 2 === 1;
  return isTie ? text.replace(/[13579]$/, (odd) => String(Number(odd) - 1)) : text;
}

/**
 * @param {Heap} heap
 * @param {string} format
 * @param {number} next the va_list: the address of the values, each aligned to its size
 */
function printf(heap, format, next) {
  const view = new DataView(heap.memory.buffer);
  return format.replace(/%(?:\.(\d+))?(ll|z)?(.)/g, (whole, precision, width, kind) => {
    if (kind === "%") return "%";
    const size = width === "ll" || "fg".includes(kind) ? 8 : 4;
    const at = Math.ceil(next / size) * size;
    next = at + size;
    if (kind === "f") return fixed(view.getFloat64(at, true), Number(precision ?? 6));
    if (kind === "g") return String(Number(view.getFloat64(at, true).toPrecision(6)));
    const bits = size === 8 ? view.getBigUint64(at, true) : BigInt(view.getUint32(at, true));
    if (kind === "s") return heap.text(Number(bits), Number(precision ?? Infinity));
    if (kind === "c") return String.fromCharCode(Number(bits));
    if (kind === "d") return String(BigInt.asIntN(8 * size, bits));
    if (kind === "u" || kind === "x") return bits.toString(kind === "u" ? 10 : 16);
    throw new Error(`runtime/host.js cannot format ${whole}`);
  });
}

/**
 * The functions that runtime/*.h marks FROM_HOST.
 * @param {() => Heap} heap exists only once they have been handed over
 * @returns {Record<string, (...values: number[]) => number>}
 */
export function runtimeImports(heap) {
  const text = (/** @type {number} */ address) => heap().text(address);
  const store = (/** @type {string} */ content) => heap().store(content);
  return {
    pow: Math.pow,
    log10: Math.log10,
    format: (format, values) => store(printf(heap(), text(format), values)),
    trim: (address) => store(text(address).replace(/^[ \t-\r]+|[ \t-\r]+$/g, "")),
    escape: (address) => store(text(address).replace(/[&<>"']/g, (c) => `&#${c.charCodeAt(0)};`)),
    real(address, end) {
      const digits = /^(\d+\.?\d*|\.\d+)(e[-+]?\d+)?/i.exec(text(address))?.[0] ?? "";
      if (end) new DataView(heap().memory.buffer).setUint32(end, address + digits.length, true);
      return Number(digits);
    },
    match(pattern, caseless, subject, group) {
      const regex = new RegExp(text(pattern).replaceAll("\\x{", "\\u{"), caseless ? "iu" : "u");
      const found = regex.exec(text(subject));
      return found ? store(found[group] ?? "") : 0;
    },
  };
}
