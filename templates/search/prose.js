// Finds the sections that have all of a query's words, in the table that search/index.py writes.

// The index has words as they are written, so `graphs` looks for all that starts with `graph`.
function stemOf(word) {
  return word.replace(/^([a-z]{3,})ies$|^([a-z]{4,}?)(ations?|ing|ed|es|(?<!s)s)$/, "$1$2");
}

// Little words would cost the most to load, and tell the least.
function wordsOf(query) {
  const all = [...new Set(words(query))];
  const telling = all.filter((word) => !/^(an?|and|are|can|do|for|how|i|in|is|it|of|on|or|the|to|what|with)$/.test(word));
  return (telling.length ? telling : all).slice(0, 6);
}

// Each section's score for one word. A word that nearly all sections have cannot rule one out.
async function scoresFor(table, word) {
  const scores = new Map();
  const rows = await table(`w${stemOf(word)}`, word.length > 2 ? 1 : 0);
  for (const [key, places] of rows) {
    const isSame = key === `w${word}`;
    if (!isSame && word.length < 2 && word < "\u0e00") continue;
    scores.isPartial ||= isSame && places.endsWith("+");
    for (const [, weight, number] of places.matchAll(/(\d)(\w{8})/g)) {
      scores.set(number, Math.max(scores.get(number) ?? 0, weight * (isSame ? 1 : 0.7)));
    }
  }
  return scores;
}

// The numbers of the sections, the best first.
async function findSections(table, query) {
  const lists = await Promise.all(wordsOf(query).map((word) => scoresFor(table, word)));
  const required = lists.filter((list) => !list.isPartial);
  const score = (number) => lists.reduce((sum, list) => sum + (list.get(number) ?? 0) / Math.log(8 + list.size), 0);
  return [...(required[0] ?? lists[0] ?? new Map()).keys()]
    .filter((number) => required.every((list) => list.has(number)))
    .map((number) => [score(number), number])
    .sort((a, b) => b[0] - a[0])
    .map(([, number]) => number);
}

async function loadSection(table, number) {
  return (await table(`t${number}`)).map(([, [address, title, pageTitle, text]]) => ({ address, title, pageTitle, text }));
}

// The stretch of `text` with the most of the query's words, as [text, is a match] pairs.
function snippet(text, query) {
  const stems = wordsOf(query).map(stemOf);
  const pieces = text.split(/([\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]|[^\p{L}\p{N}]+)/u).filter(Boolean);
  const matched = pieces.map((piece) => {
    const folded = fold(piece);
    return stems.find((stem) => stem.length > 1 && folded.startsWith(stem) || stem === folded || (folded >= "\u0e00" && stem[0] === folded));
  });
  const variety = matched.map((stem, at) => stem ? new Set(matched.slice(at, at + 30).filter(Boolean)).size : 0);
  const best = variety.indexOf(Math.max(...variety));
  const start = best < 16 ? 0 : best - 10;
  const shown = pieces.slice(start, start + 56).map((piece, at) => [piece.slice(0, 80), Boolean(matched[start + at])]);
  return [[start ? "… " : "", false], ...shown, [start + 56 < pieces.length ? " …" : "", false]];
}
