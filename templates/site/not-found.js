// Sends a reader from a missing address to the page that was meant, or suggests where to go.
(async () => {
{% include "checksum.js" %}
{% include "addresses.js" %}
{% include "history.js" %}

// This page is served at any depth of a site under any subpath, so it asks each folder above it.
async function findSite() {
  const folders = location.pathname.split("/").slice(0, -1).slice(0, 12);
  const roots = folders.map((_, index) => `${location.origin}${folders.slice(0, index + 1).join("/")}/`);
  const answers = await Promise.allSettled(roots.reverse().map(loadSite));
  return answers.find((answer) => answer.value)?.value;
}

const site = await findSite();
if (!site) return;
const path = (location.origin + location.pathname).slice(site.root.length);

// The folder that has what another tool called so: `v1.2` is 1.2, and `latest` is the default branch.
function folderOf(old) {
  const fallback = { latest: site.default_branch, stable: site.home }[old];
  const titled = site.versions.find((item) => item.title === old.replace(/^v/, ""))?.name;
  return [old, old.replace(/^v/, ""), titled, fallback].find(site.version);
}

// Read the Docs puts a language before the version.
const parts = path.split("/");
const hasLanguage = /^[a-z]{2}([-_]\w+)?$/.test(parts[0]) && !site.version(parts[0]) && folderOf(decode(parts[1] ?? ""));
const [first, ...rest] = parts.slice(hasLanguage ? 1 : 0).reduce(
  // sphinx-multiversion's `release/1.8` is `release-1.8`.
  (all, part, at) => at === 1 && site.version(decode(`${all[0]}-${part}`)) ? [`${all[0]}-${part}`] : [...all, part], []);
const name = folderOf(decode(first));
const version = name && site.version(name);

// An address that starts with no version is from before the site had versions.
const unversioned = !site.version(decode(parts[0])) && site.home && await findPage(site, site.lead, path);
const found = unversioned || (name && await findPage(site, name, rest.join("/")));
if (found && decode(found) !== decode(location.href)) return location.replace(found);

// The page of another version is offered, but the reader asked for this one and so is not sent there.
const isVersioned = version || (rest.length && /^(v?\d|pr-\d)/.test(first));
const page = isVersioned ? rest.join("/") : path;
const others = stem(page) ? site.versions.filter((item) => item !== version && item.status !== "preview") : [];
others.sort((a, b) => (b.status === "stable") - (a.status === "stable"));
const having = [];
while (others.length && having.length < 3) {
  having.push(...(await Promise.all(others.splice(0, 6).map(async (item) => {
    const isStable = item.status === "stable";
    const label = isStable && item.title !== "stable" ? `stable (${item.title})` : item.title;
    return [await findPage(site, isStable ? site.lead : item.name, page), `This page in ${label}`];
  }))).filter(([href]) => href));
}
const within = version ? name : site.lead;
const histories = (await loadHistory(site, page))
  .filter((steps) => steps.some((step) => isAt(step, page)) && !isAt(stateIn(site, steps, within || site.home), page));
const asked = histories.filter((steps) => steps.some((step) => isAt(step, page, location.hash)));

if (document.readyState === "loading") await new Promise((go) => addEventListener("DOMContentLoaded", go));
const suggestions = [
  ...having.slice(0, 3),
  [version && site.folder(name), `Front page of ${name}`],
  [!version && site.home && site.folder(site.lead), "Front page"],
  [site.root + "versions.html", "All versions"],
];
const content = document.querySelector("[role=main], main") ?? document.body;
const list = document.getElementById("docbuild-suggestions") ?? content.appendChild(element("ul"));
list.replaceChildren(
  ...suggestions.filter(([href]) => href).map(([href, text]) => element("li", {}, element("a", { href }, text))),
);
// Members go with their class.
const objects = asked.length || having.length && location.hash ? asked : histories;
const nameOf = (steps) => steps.find((step) => isAt(step, page)).name;
const outermost = objects.filter((steps) => !objects.some((other) => nameOf(steps).startsWith(`${nameOf(other)}.`) && !other[0].at.includes("#module-")));
list.before(...outermost.slice(0, 10).map((steps) => element(
  "p", { className: "docbuild-notice" }, ...whereabouts(site, steps, within, page, ""),
)));
})();
