// The part of GLib that JavaScript has already: regular expressions.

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

  /** @param {number} address */
  text(address) {
    const bytes = new Uint8Array(this.memory.buffer, address);
    return this.decoder.decode(bytes.subarray(0, bytes.indexOf(0)));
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
 * The functions that runtime/*.h marks FROM_HOST.
 * @param {() => Heap} heap exists only once they have been handed over
 * @returns {Record<string, (...values: number[]) => number>}
 */
export function runtimeImports(heap) {
  const text = (/** @type {number} */ address) => heap().text(address);
  const store = (/** @type {string} */ content) => heap().store(content);
  return {
    trim: (address) => store(text(address).replace(/^[ \t-\r]+|[ \t-\r]+$/g, "")),
    escape: (address) => store(text(address).replace(/[&<>"']/g, (c) => `&#${c.charCodeAt(0)};`)),
    match(pattern, caseless, subject, group) {
      const regex = new RegExp(text(pattern).replaceAll("\\x{", "\\u{"), caseless ? "iu" : "u");
      const found = regex.exec(text(subject));
      return found ? store(found[group] ?? "") : 0;
    },
  };
}
