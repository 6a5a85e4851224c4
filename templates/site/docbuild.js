// The version switcher and the banner. Pages of any age load this file, and it relies on four things only:
// it lies in <root>/_docbuild/, the stamp is `.docbuild-stamp > a`, `data-docbuild-value` names a value,
// and a page at the site's root, which is in no version's folder, loads it with `data-root`.
(() => {
{% include "addresses.js" %}
{% include "own-menus.js" %}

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

// A link to this page in another version, which falls back on that version's front page.
function linkTo(site, name, properties, ...children) {
  const link = element("a", properties, ...children);
  const update = () => { link.href = site.folder(name) + page + location.search + location.hash; };
  update();
  addEventListener("hashchange", update);
  link.addEventListener("click", async (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    location.href = await findPage(site, name, page) ?? site.folder(name);
  });
  return link;
}

function choices(site, current, className) {
  return site.versions.filter((version) => version === current || version.status !== "preview").map((version) => {
    const aliases = version.aliases.length ? [" ", element("small", {}, version.aliases.join(", "))] : [];
    const link = linkTo(site, version.name, { className }, element("span", {}, version.title, ...aliases));
    if (version === current) link.setAttribute("aria-current", "true");
    return link;
  });
}

function feedThemeSwitcher(site, current, stamp, switcher) {
  const links = choices(site, current, "dropdown-item list-group-item list-group-item-action py-1");
  for (const link of links) {
    link.setAttribute("role", "option");
    link.classList.toggle("active", link.hasAttribute("aria-current"));
  }
  switcher.querySelector(".version-switcher__menu").replaceChildren(...links);
  switcher.querySelector(".version-switcher__button").textContent = stamp.textContent;
  stamp.classList.add("docbuild-replaced");
}

// A popover escapes the sidebars that would clip it, and closes on Escape or a click elsewhere.
function addMenu(site, current, link) {
  const menu = element("div", { className: "docbuild-menu", popover: "auto" }, ...choices(site, current, ""));
  menu.append(element("a", { href: link.href, className: "docbuild-all" }, "All versions"));
  menu.setAttribute("role", "navigation");
  menu.setAttribute("aria-label", "Versions");
  link.after(menu);
  link.setAttribute("aria-expanded", "false");

  const isOpen = () => menu.matches(":popover-open");
  let wasOpen = false; // Pressing the stamp closes the menu before the click arrives.
  link.addEventListener("pointerdown", () => { wasOpen = isOpen(); });
  link.addEventListener("click", (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    if (event.detail ? wasOpen : isOpen()) return menu.hidePopover();
    menu.classList.toggle("docbuild-dark", isDark());
    menu.showPopover();
    place(menu, link);
    (menu.querySelector("[aria-current]") ?? menu.firstChild).focus();
  });
  menu.addEventListener("toggle", () => link.setAttribute("aria-expanded", isOpen()));
  for (const change of ["scroll", "resize"]) addEventListener(change, () => isOpen() && place(menu, link), true);

  link.parentNode.addEventListener("keydown", (event) => {
    const items = [...menu.children];
    const at = items.indexOf(event.target);
    const next = { ArrowDown: at + 1, ArrowUp: Math.max(at, 0) - 1, Home: 0, End: -1 }[event.key];
    if (!isOpen() && [" ", "ArrowDown"].includes(event.key)) link.click();
    else if (isOpen() && next !== undefined) items.at(next % items.length).focus();
    else if (isOpen() && event.key === "Escape") menu.hidePopover();
    else return;
    event.preventDefault();
    event.stopPropagation();
  });
  menu.addEventListener("focusout", ({ relatedTarget }) => {
    if (relatedTarget && !link.parentNode.contains(relatedTarget)) menu.hidePopover();
  });
}

function place(menu, link) {
  const box = link.getBoundingClientRect();
  const { clientWidth } = document.documentElement;
  const below = innerHeight - box.bottom > box.top;
  menu.style.maxHeight = `${(below ? innerHeight - box.bottom : box.top) - 16}px`;
  menu.style.top = `${below ? box.bottom + 4 : box.top - menu.offsetHeight - 4}px`;
  menu.style.left = `${Math.max(8, Math.min(box.left, clientWidth - menu.offsetWidth - 12))}px`;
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

function addBanner(site, current) {
  const home = site.version(site.home);
  const hasStable = home?.status === "stable";
  if (current.status === "stable" || !(hasStable || current.status === "preview")) return;
  const text = {
    old: `This is an old version, ${current.title}.`,
    development: `This is a development version, ${current.title}.`,
    prerelease: `This is a pre-release, ${current.title}.`,
    preview: `This is a preview of a proposed change, ${current.title}.`,
  }[current.status] ?? `This is version ${current.title}.`;
  const banner = element("div", { className: "docbuild-banner" }, text, " ");
  banner.setAttribute("role", "note");
  if (home) {
    const label = hasStable && home.title !== "stable" ? `the stable version, ${home.title}` : home.title;
    banner.append(linkTo(site, site.lead, {}, `Go to ${label}`), ".");
  }
  mainContent().prepend(banner);
}

// The 404 page never sees an anchor that has left a page which still exists.
async function followMovedAnchor(site) {
  const anchor = decode(location.hash);
  if (!anchor || document.getElementById(anchor.slice(1)) || !site.moved.has(decode(stem(page)) + anchor)) return;
  const found = await firstFound(site, decode(folder), moves(site, page, location.hash).reverse());
  if (found) location.replace(found);
}

// Where a file cannot be fetched, as from a disk, the stamp stays a link to the list of versions.
Promise.allSettled([loadSite(root), fillValues()]).then(([{ value: site }]) => {
  if (!site) return;
  const current = site.version(decode(folder) || site.home);
  for (const stamp of document.querySelectorAll(".docbuild-stamp")) {
    const switcher = stamp.parentNode.querySelector(":scope > .version-switcher__container");
    if (switcher) feedThemeSwitcher(site, current, stamp, switcher);
    else if ("popover" in stamp) addMenu(site, current, stamp.querySelector("a"));
  }
  if (document.querySelector(".docbuild-stamp")) watchForOwnMenus(site);
  if (current) addBanner(site, current);
  followMovedAnchor(site);
});
})();
