// Numbers, amounts and names as people read them.

const NATURAL = new Intl.Collator("en", { numeric: true });
const DECIMAL = new Intl.NumberFormat("en", { maximumFractionDigits: 3 });
const BYTE_UNITS = ["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
/** @type {Tone[]} */
const WORST_FIRST = ["bad", "warning", "good"];

/** With node-2 before node-10. */
export const compareNames = NATURAL.compare;

/**
 * Spells out control characters, and those that reorder the text around them.
 * @param {string} text
 */
export const visible = (text) => text.replace(/[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu,
  (control) => `\\u${control.charCodeAt(0).toString(16).padStart(4, "0")}`);

/** @param {number} value */
export const number = (value) => DECIMAL.format(value);

/** @param {number} value @param {string} noun */
export const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;

/** @param {string} text */
export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/**
 * Only what is full is 100%.
 * @param {number} part
 */
export const percent = (part) => `${Math.min(Math.round(100 * part), part < 1 ? 99 : Infinity)}%`;

/** @param {Tone[]} tones @returns {Tone} */
export const worst = (tones) => WORST_FIRST.find((tone) => tones.includes(tone)) ?? "note";

/** @param {string} resource @param {number} value */
export function amount(resource, value) {
  if (resource === "cpu") return number(value / 1000);
  if (!/^(memory$|ephemeral-storage$|hugepages-)/.test(resource)) return number(value);
  const unit = Math.floor(Math.log2(Math.max(Math.abs(value), 1)) / 10);
  return `${number(Math.round((10 * value) / 1024 ** unit) / 10)}${BYTE_UNITS[unit]}`;
}

/**
 * One value, or two if they differ.
 * @param {string} now @param {string} after
 */
export const change = (now, after) => (after === "" || now === after ? now : `${now} → ${after}`);
