// Where the reader is. The address holds what is shown, so that a link or a reload shows it again, and the
// history holds the scroll position, the focus, and how many steps back the overview is.
import { byId, element } from "./dom.js";

/** @typedef {Record<string, string>} Changes An empty value takes its key away. */

const CARRIED_BY_LINKS = ["q", "show", "order"];

const placeParameters = () => new URLSearchParams(location.hash.slice(1));

/** @param {string} key */
export const place = (key) => placeParameters().get(key) ?? "";

export const chosenName = () => place("node") || place("pod");

/** @param {Changes} changes */
function address(changes) {
  return `#${new URLSearchParams(Object.entries(changes).filter(([, value]) => value !== ""))}`;
}

/**
 * The search and the way of showing nodes stay as they are.
 * @param {Changes} changes
 */
export function addressOf(changes) {
  const present = placeParameters();
  return address({ ...Object.fromEntries(CARRIED_BY_LINKS.map((key) => [key, present.get(key) ?? ""])), ...changes });
}

/** @param {Changes} changes @param {string} className @param {(Content | Content[])[]} children */
export function link(changes, className, ...children) {
  return Object.assign(element("a", className, ...children), { href: addressOf(changes) });
}

/**
 * Changes the address, without a step in the history.
 * @param {Changes} changes
 */
export function amend(changes) {
  history.replaceState(history.state, "", address({ ...Object.fromEntries(placeParameters()), ...changes }));
}

const controls = () => [...byId("main").querySelectorAll("a, button, select")];

export function savePosition() {
  const focus = controls().findIndex((control) => control === document.activeElement);
  history.replaceState({ ...history.state, top: scrollY, focus }, "");
}

export function restorePosition() {
  const { top = 0, focus = -1 } = history.state ?? {};
  const control = controls()[focus];
  if (control instanceof HTMLElement) control.focus({ preventScroll: true });
  scrollTo(0, top);
}

/** Has the page drawn again, as after a step through the history. */
const announce = () => dispatchEvent(new PopStateEvent("popstate"));

/** @param {string} to an address */
export function go(to) {
  const overviewDistance = chosenName() ? history.state?.overviewDistance : 0;
  savePosition();
  history.pushState(overviewDistance === undefined ? null : { overviewDistance: overviewDistance + 1 }, "", to);
  announce();
}

/** From a node or a pod to the overview or the search, where the reader left that. */
export function goToOverview() {
  if (history.state?.overviewDistance) history.go(-history.state.overviewDistance);
  else go(addressOf({}));
}

/**
 * Shows the same view in another way.
 * @param {Changes} changes
 */
export function adjust(changes) {
  savePosition();
  amend(changes);
  announce();
}
