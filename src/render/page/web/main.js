// Draws the view that the address names, and follows the reader. It is the only module that acts when it loads.
import { moveAmongTiles } from "./cards.js";
import { indexCluster } from "./cluster.js";
import { drawNode, drawPod } from "./details.js";
import { byId } from "./dom.js";
import { drawMatches, drawOverview } from "./overview.js";
import { paper } from "./paging.js";
import { addressOf, chosenName, go, goToOverview, place, restorePosition, savePosition } from "./place.js";
import { report } from "./report.js";
import { sortTable } from "./tables.js";
import { visible } from "./words.js";

const SETTLED_MS = 250; // browsers limit how often the history may be written
const KIND_NOTES = {
  report: "",
  plan: "A plan: nothing has been changed",
  simulation: "A simulation: nothing has been changed",
};
const searchBox = /** @type {HTMLInputElement} */ (byId("search"));

function drawView() {
  if (place("node")) return { summary: "", sections: drawNode(place("node")) };
  if (place("pod")) return { summary: "", sections: drawPod(place("pod")) };
  return place("q").trim() ? drawMatches(place("q")) : { summary: "", sections: drawOverview() };
}

function drawPage() {
  const { summary, sections } = drawView();
  const isTyping = document.activeElement === searchBox;
  if (searchBox.value !== place("q")) searchBox.value = place("q");
  document.title = visible([chosenName(), report.title].filter((part) => part).join(" · "));
  byId("matches").textContent = summary;
  byId("main").replaceChildren(...sections);
  if (!isTyping) byId("main").focus({ preventScroll: true });
  restorePosition();
}

/** A search is one step in the history, however many keys it takes. */
function followSearch() {
  const to = addressOf({ q: searchBox.value });
  if (chosenName() || !place("q")) {
    go(to);
  } else {
    history.replaceState(null, "", to);
    drawPage();
  }
}

/** @param {MouseEvent} event */
function followLink(event) {
  const anchor = event.target instanceof Element && event.target.closest("a");
  if (!anchor || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  anchor.focus({ preventScroll: true });
  if (anchor.matches(".back")) goToOverview();
  else go(anchor.href);
}

/** @param {KeyboardEvent} event */
function followKey(event) {
  if (event.key === "Escape" && (chosenName() || place("q"))) {
    event.preventDefault();
    if (chosenName()) goToOverview();
    else go(addressOf({ q: "" }));
  } else if (event.key === "/" && event.target !== searchBox) {
    event.preventDefault();
    searchBox.focus();
    searchBox.select();
  } else if (event.target instanceof HTMLElement && event.target.matches(".tile")) {
    moveAmongTiles(event, event.target);
  }
}

/** @param {boolean} inUse */
function usePaper(inUse) {
  if (inUse) savePosition();
  paper.inUse = inUse;
  drawPage();
}

let settling = 0;
addEventListener("scroll", () => {
  clearTimeout(settling);
  settling = setTimeout(savePosition, SETTLED_MS);
});
addEventListener("beforeunload", savePosition);
addEventListener("popstate", drawPage);
addEventListener("beforeprint", () => usePaper(true));
addEventListener("afterprint", () => usePaper(false));
addEventListener("click", followLink);
addEventListener("keydown", followKey);
searchBox.addEventListener("input", followSearch);

history.scrollRestoration = "manual";
byId("title").textContent = visible(report.title);
byId("kind").textContent = KIND_NOTES[report.kind];
indexCluster();
report.tables.forEach(sortTable);
drawPage();
