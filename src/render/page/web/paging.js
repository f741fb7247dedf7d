// Long lists, drawn a part at a time.
import { element } from "./dom.js";
import { amend, place } from "./place.js";
import { number } from "./words.js";

const MORE_AT_ONCE = 500;
const NOT_WORTH_A_BUTTON = 2;

export const paper = { inUse: false };

/**
 * Puts the first items in `parent`, and returns a button for more if there are any.
 * @template Item
 * @param {string} key the list's name in the address
 * @param {HTMLElement} parent @param {Item[]} items @param {number} first
 * @param {(item: Item, position: number) => HTMLElement} draw
 */
export function paged(key, parent, items, first, draw) {
  const more = element("button", "more");
  let shown = 0;
  /** @param {number} wanted */
  const showUpTo = (wanted) => {
    const end = items.length - wanted <= NOT_WORTH_A_BUTTON ? items.length : wanted;
    const drawn = items.slice(shown, end).map((item, at) => draw(item, shown + at));
    const left = items.length - end;
    for (const made of drawn) parent.append(made);
    shown = end;
    more.textContent = left > MORE_AT_ONCE ? `Show ${MORE_AT_ONCE} more of ${number(left)}` : `Show ${left} more`;
    if (paper.inUse) more.textContent = `${number(left)} more are not printed`;
    if (left === 0) more.remove();
    return drawn;
  };
  more.addEventListener("click", () => {
    const [next] = showUpTo(shown + MORE_AT_ONCE);
    amend({ [`more.${key}`]: String(shown) });
    next?.setAttribute("tabindex", "-1");
    next?.focus();
  });
  showUpTo(Math.max(first, Number(place(`more.${key}`)) || 0, paper.inUse ? MORE_AT_ONCE : 0));
  return shown < items.length ? [more] : [];
}
