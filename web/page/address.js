// The state of the page, and the part of the address after # that holds it.

/** @typedef {Map<string, string>} State by flag name, as typed; a switch may have "" */

/**
 * @param {string} fragment
 * @returns {[string, string][]} with any repeated keys
 */
export function pairsOf(fragment) {
  // A plus sign is part of some values, such as the MIG profile 1g.10gb+me.
  return [...new URLSearchParams(fragment.replaceAll("+", "%2B"))];
}

/** @param {State} state */
export function fragmentOf(state) {
  const written = [...state].map(([key, value]) => (value ? [key, value] : [key]));
  // An empty fragment stands for the first launch, so an empty state needs another.
  return `#${written.map((pair) => pair.map(encodeURIComponent).join("=")).join("&") || "&"}`;
}

/**
 * @param {State} state
 * @param {[string, string][]} changes an empty value takes the key away
 * @returns {State}
 */
export function changed(state, changes) {
  const next = new Map(state);
  for (const [key, value] of changes) {
    if (value) next.set(key, value);
    else next.delete(key);
  }
  return next;
}

/**
 * What was said of the last GPU does not hold for the next.
 * @param {State} state
 * @param {string} key gpu or arch
 * @param {string} name
 * @returns {State}
 */
export function withGpu(state, key, name) {
  const launch = [...state].filter(([other]) => !["gpu", "arch", "sms", "mig"].includes(other));
  return new Map(name ? [[key, name], ...launch] : launch);
}
