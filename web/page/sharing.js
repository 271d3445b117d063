// Taking the launch elsewhere: the command, and the clipboard.
import { byId } from "./dom.js";

/** @param {string} word */
function quoteForShell(word) {
  return /^[\w%+,./:-][\w%+,./:=-]*$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/** @param {string[]} words */
export function showCommand(words) {
  byId("command").textContent = words.map(quoteForShell).join(" ");
  byId("copied").textContent = "";
}

/** @param {string} text */
export async function copy(text) {
  try {
    await navigator.clipboard.writeText(text);
    byId("copied").textContent = "Copied.";
  } catch {
    // Browsers keep the clipboard from a page that came over plain HTTP.
    byId("copied").textContent = `The browser refused, so copy it from here: ${text}`;
  }
}
