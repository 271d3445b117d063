// The page's side of the WebAssembly. ../question.h is the other.
import { Heap, runtimeImports } from "../runtime/host.js";

/** The texts that the WebAssembly has put, by name. */
export class Reply {
  /** @type {Map<string, string[]>} */
  texts = new Map();

  /** @param {string} name */
  all(name) {
    return this.texts.get(name) ?? [];
  }

  /** @param {string} name */
  one(name) {
    return this.all(name)[0] ?? "";
  }
}

/**
 * @typedef {{key?: string, message: string}} Problem
 * @typedef {{problems: Problem[], reply: Reply}} Outcome the reply is empty if there are problems
 * @typedef {{catalog: Reply, ask: (state: Map<string, string>) => Outcome}} Planner
 */

/**
 * @param {Uint8Array<ArrayBuffer>} gzipped the WebAssembly
 * @param {Uint8Array} cargo
 * @returns {Promise<Planner>}
 */
export async function startPlanner(gzipped, cargo) {
  const stream = new Blob([gzipped]).stream().pipeThrough(new DecompressionStream("gzip"));
  const wasm = await new Response(stream).arrayBuffer();
  let reply = new Reply();
  const put = (/** @type {number} */ name, /** @type {number} */ text) => {
    const key = heap.text(name);
    reply.texts.set(key, [...reply.all(key), heap.text(text)]);
  };
  const host = { ...runtimeImports(() => heap), put };
  // libc's printf refers to standard error, to which the page never writes.
  const imports = { host, wasi_snapshot_preview1: new Proxy({}, { get: () => () => -1 }) };
  const { exports } = (await WebAssembly.instantiate(wasm, imports)).instance;
  const functions = /** @type {Record<string, (...values: number[]) => number>} */ (exports);
  /** @type {Heap} */
  const heap = new Heap(/** @type {WebAssembly.Memory} */ (exports.memory), functions.allocate);

  /**
   * @param {string} name
   * @param {(string | Uint8Array)[]} values
   */
  function call(name, ...values) {
    reply = new Reply();
    functions[name](...values.map((value) => heap.store(value)));
    return reply;
  }

  /** @param {Map<string, string>} state */
  function ask(state) {
    call("begin");
    /** @type {Problem[]} */
    const problems = [...state].flatMap(([key, value]) => {
      // C would read no further than a NUL.
      const messages = (key + value).includes("\0")
        ? ["holds a NUL character"]
        : call("set", key, value).all("problem");
      return messages.map((message) => ({ key, message }));
    });
    const answer = problems.length ? new Reply() : call("answer");
    problems.push(...answer.all("problem").map((message) => ({ message })));
    return { problems, reply: answer };
  }

  return { catalog: call("open", cargo), ask };
}
