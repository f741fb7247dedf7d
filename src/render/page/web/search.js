// Queries. Every word must be found, and one in double quotes must be a whole cell, name or label.

/** @param {string} query @returns {Matcher} */
export function matcherOf(query) {
  const terms = [...query.toLowerCase().matchAll(/"((?:[^"\\]|\\.)*)"|[^\s"]+/gs)].map(([word = "", quoted]) =>
    (quoted === undefined ? word : `\n${quoted.replace(/\\(.)/gs, "$1")}\n`));
  if (terms.length === 0) return () => true;
  return (texts) => {
    const haystack = `\n${texts.join("\n")}\n`.toLowerCase();
    return terms.every((term) => haystack.includes(term));
  };
}
