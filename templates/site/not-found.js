// Sends a reader from a missing address to the page that was meant, or suggests where to go.
(async () => {
{% include "addresses.js" %}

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
const current = site.home && rest.length && await findPage(site, site.lead, rest.join("/"));
if (document.readyState === "loading") await new Promise((go) => addEventListener("DOMContentLoaded", go));
const suggestions = [
  [current, `This page in ${site.home}`],
  [version && site.folder(name), `Front page of ${name}`],
  [!version && site.home && site.folder(site.lead), "Front page"],
  [site.root + "versions.html", "All versions"],
];
const content = document.querySelector("[role=main], main") ?? document.body;
(document.getElementById("docbuild-suggestions") ?? content.appendChild(element("ul"))).replaceChildren(
  ...suggestions.filter(([href]) => href).map(([href, text]) => element("li", {}, element("a", { href }, text))),
);
})();
