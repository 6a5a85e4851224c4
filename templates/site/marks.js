// Says beside each object when it came, changed and went.

const ARRIVALS = { added: "Added ", documented: "First documented ", restored: "Added again " };
const CHANGES = { added: " added ", removed: " removed ", named: " first named ", unnamed: " no longer named " };

function compareVersions(first, second) {
  const [a, b] = [first, second].map((text) => text.match(/\d+(\.\d+)*/)?.[0].split(".").map(Number) ?? [Infinity]);
  for (let at = 0; at < Math.max(a.length, b.length); at++) {
    if ((a[at] ?? 0) !== (b[at] ?? 0)) return (a[at] ?? 0) < (b[at] ?? 0) ? -1 : 1;
  }
  return 0;
}

// The author's `versionadded`, `versionchanged` and the like, without those of the objects inside.
function notesIn(body) {
  const isOwn = (note) => note.parentElement.closest("dl.py > dd, dt[id] ~ dd, section, div.section") === body;
  return [...body.querySelectorAll(":is(div, p):has(> p > .versionmodified)")].filter(isOwn).map((note) => {
    const item = note.closest("li, dd");
    const term = item !== body && body.contains(item) && (item.localName === "li" ? item : item.previousElementSibling);
    const label = note.querySelector(".versionmodified").textContent;
    return {
      version: label,
      isAddition: /added/.test(note.className),
      text: note.textContent.replace(label, ""),
      parameter: term && (term.querySelector("strong") ?? item.querySelector("strong") ?? term).textContent,
    };
  });
}

const mentions = (text, name) => new RegExp(`(?<![\\p{L}\\d_])${name}(?![\\p{L}\\d_])`, "u").test(text || "");

function isOfStep(site, note, step) {
  const position = positionOf(site, step.in);
  const earlier = site.version(step.since ?? site.history[position - 1].name).title;
  return compareVersions(note.version, earlier) > 0 && compareVersions(note.version, site.history[position].release) <= 0;
}

function objectMarks(site, steps, own, future, notes, outerNotes) {
  const marks = [];
  const past = steps.slice(0, steps.indexOf(own) + 1);
  const arrival = past.findLast((step) => step.how in ARRIVALS);
  // A later note that goes on is about something that the object gained.
  const isTold = (step) => notes.some((note) => note.isAddition && !note.parameter
    && (!note.text.trim() || compareVersions(note.version, site.history[positionOf(site, step.in)].release) <= 0))
    || outerNotes.some((note) => note.isAddition && !note.parameter && !note.text.trim() && isOfStep(site, note, step));
  if (arrival && (arrival.how === "restored" || !isTold(arrival))) marks.push([ARRIVALS[arrival.how], ...when(site, arrival, arrival.at)]);
  const move = past.findLast((step) => step.how === "moved");
  const before = move && past.slice(0, past.indexOf(move)).findLast((step) => step.name);
  if (move) marks.push([move.kept ? "Moved in the docs from " : "Moved from ", code(before.name), " ", ...when(site, move, move.at)]);
  for (const step of future) {
    const to = ({ name, at }) => element("a", { href: site.folder(step.in) + at }, code(name));
    if (step.how === "moved") marks.push([step.kept ? "Moved in the docs to " : "Moved to ", to(step), " ", ...when(site, step, step.at)]);
    if (step.how === "restored") marks.push(["Back ", ...when(site, step, step.at)]);
    if (step.how === "removed") marks.push(["Removed ", ...when(site, step), ...step.likely ? [", likely renamed to ", to(step.likely)] : []]);
    if (step.how === "undocumented") marks.push(["Left the docs ", ...when(site, step)]);
  }
  return marks;
}

function parameterMarks(site, steps, past, future, notes, signature) {
  const isShown = (name) => new RegExp(`[(,[]\\s*${name}\\s*([,:=)[\\]]|$)`, "mu").test(signature);
  const isTold = (step, name) => notes.some((note) => {
    const isOfThen = isOfStep(site, note, step);
    return mentions(note.parameter, name) ? note.isAddition || isOfThen : isOfThen && mentions(note.text, name);
  });
  const namesIn = (step) => Object.keys(CHANGES).flatMap((key) => step[key] ?? []);
  return [...past, ...future].flatMap((step) => Object.entries(CHANGES).flatMap(([key, verb]) => {
    const isLoss = key === "removed" || key === "unnamed";
    const names = (step[key] ?? []).filter((name) => future.includes(step)
      ? isLoss && isShown(name) && future.find((other) => namesIn(other).includes(name)) === step
      : isShown(name) !== isLoss && past.findLast((other) => namesIn(other).includes(name)) === step && !isTold(step, name));
    const listed = names.flatMap((name, at) => [at ? ", " : "", code(name)]);
    return names.length ? [[...listed, verb, ...when(site, step, stateIn(site, steps, step.in).at)]] : [];
  }));
}

function addMarks(site, current, histories) {
  const position = positionOf(site, current.name);
  for (const steps of histories) {
    const own = position < 0 ? steps.findLast((step) => isAt(step, page)) : stateIn(site, steps, current.name);
    const target = isAt(own, page) && document.getElementById(decode(splitAnchor(own.at)[1].slice(1)));
    if (!target) continue;
    // A module's anchor is a section, or lies just before or in one.
    const isTerm = target.localName === "dt";
    const body = isTerm ? target.parentElement.querySelector(":scope > dd") : target.closest("section, div.section");
    if (!body || body.querySelector(":scope > .docbuild-history") || target.querySelector(":scope > .docbuild-history")) continue;
    const end = steps.findIndex((step, at) => position < 0
      ? at > steps.indexOf(own) && step.how !== "changed" : positionOf(site, step.in) > position);
    const past = end < 0 ? steps : steps.slice(0, end);
    // What a branch lacks may be back before the next release.
    const future = position < 0 ? [] : steps.slice(past.length).filter((step) => site.history[positionOf(site, step.in)].release);
    const notes = notesIn(body);
    const line = (tag, marks, ...start) => marks.length
      ? [element(tag, { className: "docbuild-history", lang: "en" }, ...start, ...marks.flatMap((mark, at) => [at ? " · " : "", ...mark]))] : [];
    const outer = target.closest("dd");
    const marks = objectMarks(site, steps, own, future, notes, outer ? notesIn(outer) : []);
    if (!isTerm) {
      if (steps.some((step) => /documented/.test(step.how))) continue; // Only its entry in the index came or went.
      body.querySelector("h1, h2, h3, h4, h5, h6")?.after(...line("p", marks, "Module ", code(own.name), ": "));
      continue;
    }
    const signature = [...target.parentElement.querySelectorAll(":scope > dt")].map((term) => term.textContent).join("\n");
    body.prepend(...line("p", parameterMarks(site, steps, past, future, notes, signature), "Parameters: "));
    target.append(...marks.length ? [" "] : [], ...line("small", marks));
  }
}
