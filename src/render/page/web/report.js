// The report that berth has embedded in the page.

/** @type {PageReport} */
export const report = JSON.parse(document.getElementById("data")?.textContent ?? "");
