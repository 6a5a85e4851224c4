// Finds a page in a version of the site. Pages are paths from a version's folder, percent-encoded.

function decode(text) {
  try { return decodeURIComponent(text); } catch { return text; }
}

// One name for "a/b.html", "a/b/" and "a/b/index.html", so that a change of builder breaks no link.
function stem(page) {
  return page.replace(/^\.?\/+/, "").replace(/(^|\/)index\.html$|\.html$|\/$/, "");
}

function splitAnchor(address) {
  const at = address.indexOf("#");
  return at < 0 ? [address, ""] : [address.slice(0, at), address.slice(at)];
}

async function loadSite(root) {
  const response = await fetch(root + "_docbuild/site.json", { cache: "no-cache" });
  if (!response.ok) throw new Error(`${response.url}: ${response.status}`);
  const site = await response.json();
  site.moved = new Map(Object.entries(site.redirects).map(([from, to]) => {
    const [page, anchor] = splitAnchor(from);
    return [decode(stem(page) + anchor), to];
  }));
  // The folder of the pages that readers should see first. "" is the site's root.
  site.lead = site.home && (site.root === "stable" ? "" : site.home);
  site.root = root;
  site.history ??= [];
  site.folder = (name) => name ? `${root}${encodeURIComponent(name)}/` : root;
  site.version = (name) => site.versions.find((item) => item.name === name || item.aliases.includes(name));
  return site;
}

// The anchor under which `redirects` has this one: itself, or that of its class.
function movedAnchor(site, page, anchor) {
  const owners = anchor.split(".").map((_, at, parts) => parts.slice(0, parts.length - at).join("."));
  return owners.find((owner) => owner && site.moved.has(decode(stem(page) + owner)));
}

// Where `redirects` sends a page and its anchor, step by step. A circle leads nowhere.
function moves(site, page, anchor) {
  const steps = [];
  const seen = new Set();
  for (;;) {
    const owner = movedAnchor(site, page, anchor);
    const key = [stem(page) + (owner ?? "#"), stem(page)].map(decode).find((key) => site.moved.has(key));
    if (key === undefined) return steps;
    if (seen.has(key)) return [];
    seen.add(key);
    const [next, nextAnchor] = splitAnchor(site.moved.get(key));
    const member = owner && nextAnchor ? anchor.slice(owner.length) : "";
    [page, anchor] = [next.replace(/^\/+/, "") || page, nextAnchor + member || (key.includes("#") ? "" : anchor)];
    steps.push([page, anchor]);
  }
}

// The earlier addresses of a page, from which `redirects` leads to it, each with whether it is this anchor's alone.
function origins(site, page, anchor) {
  return [...site.moved.keys()].map(splitAnchor).flatMap(([from, fromAnchor]) => {
    const arrives = ([to, toAnchor]) => decode(stem(to)) === decode(stem(page)) && (!fromAnchor || decode(toAnchor) === decode(anchor));
    const address = from.split("/").map(encodeURIComponent).join("/");
    return moves(site, from, fromAnchor).some(arrives) ? [[address && `${address}.html`, fromAnchor || anchor, Boolean(fromAnchor)]] : [];
  }).sort((a, b) => a[2] - b[2]);
}

// Throws where the host does not say. Some answer 403 for a missing file, and some refuse HEAD.
async function exists(address) {
  for (const method of ["HEAD", "GET"]) {
    const { ok, status } = await fetch(address, { method });
    if (ok || [403, 404, 410].includes(status)) return ok;
  }
  throw new Error(`${address} cannot be reached`);
}

// The address of the first of these [page, anchor] pairs that a version has, or null.
async function firstFound(site, name, choices) {
  for (const [page, anchor] of choices) {
    if (/^https?:\/\//.test(page)) return page + (page.includes("?") ? "" : location.search) + anchor;
    for (const file of new Set([page, stem(page) + ".html", stem(page) + "/index.html"])) {
      const address = site.folder(name) + file;
      if (await exists(address)) {
        return (file === page ? address : address.replace(/\/index\.html$/, "/")) + location.search + anchor;
      }
    }
  }
  return null;
}

// The address of a page in a version, under its own name or one that it has had, or null.
function findPage(site, name, page) {
  const { hash } = location;
  return firstFound(site, name, [[page, hash], ...moves(site, page, hash), ...origins(site, page, hash)]).catch(() => null);
}

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}
