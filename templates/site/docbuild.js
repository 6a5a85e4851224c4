// The switcher, the banner and the history. Pages of any age load this file, and it relies on four things only:
// it lies in <root>/_docbuild/, the stamp is `.docbuild-stamp > a`, `data-docbuild-value` names a value,
// and a page at the site's root, which is in no version's folder, loads it with `data-root`.
(() => {
{% for part in ["checksum", "lookup", "addresses", "history", "marks", "switching", "menu", "notices", "own-menus"] %}
{% include part ~ ".js" %}

{% endfor %}
const root = new URL("..", document.currentScript.src).href;
// A copy alias serves the same bytes as its version, so only the address says where this page is.
const parts = location.pathname.split("/").slice(new URL(root).pathname.split("/").length - 1);
const folder = "root" in document.currentScript.dataset ? "" : parts.shift();
const page = parts.join("/");

// With `stamp = "shared"`, the exact values are in one file of the version.
async function fillValues() {
  const places = document.querySelectorAll("[data-docbuild-value]");
  if (!places.length) return;
  const response = await fetch(`${root}${folder && folder + "/"}_static/docbuild-stamp.json`, { cache: "no-cache" });
  const values = await response.json();
  for (const place of places) {
    const value = values[place.dataset.docbuildValue];
    if (value) place[place.tagName === "META" ? "content" : "textContent"] = value;
  }
}

function mainContent() {
  const selectors = ["article.bd-article", "div.body", "[role=main]", "main", "body"];
  return selectors.map((selector) => document.querySelector(selector)).find(Boolean);
}

// Each theme has its own switch for dark mode, but all of them make the text light.
function isDark() {
  const [red, green, blue] = getComputedStyle(mainContent()).color.match(/[\d.]+/g).map(Number);
  return red + green + blue > 450;
}

const hasObjects = () => Boolean(mainContent().querySelector("dt[id] .descname, [id^=module-]"));
let ownHistory;
const historyOfPage = (site) => ownHistory ??= loadHistory(site, page);

// For the instant search, whose script is the version's own and may be years older.
function offerOtherVersions(site) {
  const table = openTable(`${root}_docbuild/history/names/`);
  window.docbuildOtherVersions = async (query) => (await findObjects(table, query)).slice(0, 6).map((found) => (
    { ...found, href: site.folder(found.version) + found.address, version: site.version(found.version).title }
  ));
}

// What is added above an anchor must not push it out of view.
function keepingPlace(change) {
  const named = document.getElementById(decode(location.hash.slice(1)));
  const before = named?.getBoundingClientRect().top;
  change();
  if (scrollY && before >= -1 && before < innerHeight) scrollBy({ top: named.getBoundingClientRect().top - before, behavior: "instant" });
}

// With the stamp in it, pydata's header may take a second line, which would cover an anchor.
function clearHeader() {
  const height = document.querySelector(".bd-header:has(.docbuild-stamp)")?.offsetHeight ?? 0;
  const { documentElement } = document;
  if (!(height > parseFloat(getComputedStyle(documentElement).scrollPaddingTop))) return;
  documentElement.style.scrollPaddingTop = `${height + 16}px`;
  const named = document.getElementById(decode(location.hash.slice(1)));
  if (named?.getBoundingClientRect().top >= 0) named.scrollIntoView({ behavior: "instant" });
}

clearHeader();
const missing = takeMissingPage();

// Where a file cannot be fetched, as from a disk, the stamp stays a link to the list of versions.
Promise.allSettled([loadSite(root), fillValues()]).then(async ([{ value: site }]) => {
  if (!site) return;
  const current = site.version(decode(folder) || site.home);
  for (const stamp of document.querySelectorAll(".docbuild-stamp")) {
    const switcher = stamp.parentNode.querySelector(":scope > .version-switcher__container");
    if (switcher) feedThemeSwitcher(site, current, stamp, switcher);
    else if ("popover" in stamp) addMenu(site, current, stamp.querySelector("a"));
  }
  if (document.querySelector(".docbuild-stamp")) watchForOwnMenus(site);
  if (site.history.length) offerOtherVersions(site);
  explainAnchor(site);
  addEventListener("hashchange", () => explainAnchor(site));
  if (!current) return;
  keepingPlace(() => addBanner(site, current));
  if (missing !== null) tell(`Version ${current.title} has no page `, code(decode(missing)), ". This is the nearest one.");
  const histories = hasObjects() ? await historyOfPage(site) : [];
  keepingPlace(() => addMarks(site, current, histories));
});
})();
