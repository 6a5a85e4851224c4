// Reads the history of a page's objects. Each object is a list of steps; docs/formats.md has their keys.

async function loadHistory(site, page) {
  const file = `${site.root}_docbuild/history/pages/${checksum(decode(stem(page)))}.json`;
  try { return site.history.length ? await (await fetch(file, { cache: "no-cache" })).json() : []; } catch { return []; }
}

// A version's place in the history, or -1: nobody knows where a preview or another branch belongs.
function positionOf(site, name) {
  return site.history.findIndex((stop) => stop.name === site.version(name)?.name);
}

// The step that says where an object is in a version, or that it is gone. None before it came.
function stateIn(site, steps, name) {
  const position = positionOf(site, name);
  return steps.findLast((step) => step.how !== "changed" && (position < 0 || positionOf(site, step.in) <= position));
}

function isAt(step, page, anchor) {
  const [itsPage, itsAnchor] = splitAnchor(decode(step?.at ?? "\0"));
  return stem(itsPage) === decode(stem(page)) && (!anchor || itsAnchor === decode(anchor));
}

const code = (name) => element("code", {}, name);

// Such as "in 1.2", with a link. Where releases are missing from the site, all that is known is a range.
function when(site, step, address = "") {
  const position = positionOf(site, step.in);
  const stop = site.history[position];
  const earlier = site.version(step.since ?? site.history[position - 1].name).title;
  const link = (text) => element("a", { href: site.folder(step.in) + address }, text);
  if (!stop.release) return [link(`after ${earlier}`)];
  return stop.direct && !step.since ? ["in ", link(stop.release)] : [`after ${earlier}, by `, link(stop.release)];
}

// What a reader is told who looks for an object at an address that it does not have in the folder `name`.
function whereabouts(site, steps, name, page, anchor) {
  const state = stateIn(site, steps, name || site.home);
  const past = steps.slice(0, steps.indexOf(state) + 1);
  const last = past.findLast((step) => isAt(step, page, anchor));
  const sought = last ?? steps.find((step) => isAt(step, page, anchor));
  const link = (version, { at }, text) => element("a", { href: site.folder(version) + at }, text);
  const told = [code(sought.name)];
  if (!state) {
    const how = steps[0].how === "added" ? " is not in this version. It came " : " is not in these docs. It was first documented ";
    return [...told, how, ...when(site, steps[0], steps[0].at), "."];
  }
  if (!last) {
    return [...told, ...state.at ? [" is at ", link(name, state, code(state.name)), " in this version."] : [" is not in this version."]];
  }
  const next = steps.slice(steps.indexOf(last) + 1).find((step) => step.how !== "changed");
  const final = site.history.at(!next ? -1 : positionOf(site, next.in) - 1).name;
  if (state === last || state.how === "absent") told.push(" is not in this version.");
  else if (state.at) told.push(" has moved to ", link(name, state, code(state.name)), state.name === last.name ? " on another page." : ".");
  else told.push(state.how === "removed" ? " was removed " : " left the docs ", ...when(site, state), ".");
  if (state.likely) told.push(" It was likely renamed to ", link(state.in, state.likely, code(state.likely.name)), ".");
  const here = past.some((step) => step.at && past.indexOf(step) > past.indexOf(last)) ? " here" : "";
  const among = state !== last && site.history[positionOf(site, next.in)].direct ? "" : " on this site";
  return [...told, ` The last version${among} that has it${here} is `, link(final, last, site.version(final).title), "."];
}
