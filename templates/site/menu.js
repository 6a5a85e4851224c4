// The list of versions, in docbuild's menu or in the theme's own.

function choices(site, current, className) {
  const links = site.versions.filter((version) => version === current || version.status !== "preview").flatMap((version) => {
    const aliases = version.aliases.length ? [" ", element("small", {}, version.aliases.join(", "))] : [];
    const label = element("span", {}, version.title, ...aliases);
    const name = version.status === "stable" ? site.lead : version.name;
    const isHere = version === current && (version.status !== "stable" || name === decode(folder));
    const link = isHere ? element("a", { className, href: location.href }, label) : linkTo(site, name, { className }, label);
    if (isHere) link.addEventListener("click", (event) => {
      if (event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      link.closest(":popover-open")?.hidePopover();
    });
    if (version === current) link.setAttribute("aria-current", "true");
    link.classList.toggle("docbuild-held", version.status === "stable" || version.name === (site.default_branch ?? site.versions[0].name));
    const downloads = version === current ? version.downloads ?? [] : [];
    return [link, ...downloads.map(({ title, file }) => element(
      "a", { className: `${className} docbuild-download`, href: site.folder(version.name) + encodeURIComponent(file) }, `Download ${title}`,
    ))];
  });
  return [...links, element("a", { href: `${root}versions.html`, className: `${className} docbuild-all docbuild-held` }, "All versions")];
}

// Keeps the default branch and stable in view while the other versions scroll past.
function holdInView(menu) {
  const held = [...menu.querySelectorAll(".docbuild-held")];
  const heights = (links) => `${links.reduce((sum, link) => sum + link.offsetHeight, 0)}px`;
  function update() {
    held.forEach((link, at) => Object.assign(link.style, { top: heights(held.slice(0, at)), bottom: heights(held.slice(at + 1)) }));
    const all = held.at(-1);
    const edge = all.getBoundingClientRect().top;
    const more = [...menu.children].filter((link) => link !== all && link.getBoundingClientRect().bottom > edge + 8).length;
    if (more) all.dataset.more = more;
    else delete all.dataset.more;
  }
  menu.addEventListener("scroll", update, { passive: true });
  new ResizeObserver(update).observe(menu);
}

function feedThemeSwitcher(site, current, stamp, switcher) {
  const links = choices(site, current, "dropdown-item list-group-item list-group-item-action py-1");
  for (const link of links) {
    link.setAttribute("role", "option");
    link.classList.toggle("active", link.hasAttribute("aria-current"));
  }
  switcher.querySelector(".version-switcher__menu").replaceChildren(...links);
  holdInView(switcher.querySelector(".version-switcher__menu"));
  switcher.querySelector(".version-switcher__button").textContent = stamp.textContent;
  stamp.classList.add("docbuild-replaced");
}

// A popover escapes the sidebars that would clip it, and closes on Escape or a click elsewhere.
function addMenu(site, current, link) {
  const menu = element("div", { className: "docbuild-menu", popover: "auto" }, ...choices(site, current, ""));
  holdInView(menu);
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
  menu.style.maxHeight = `${Math.min((below ? innerHeight - box.bottom : box.top) - 16, 440)}px`;
  menu.style.top = `${below ? box.bottom + 4 : box.top - menu.offsetHeight - 4}px`;
  menu.style.left = `${Math.max(8, Math.min(box.left, clientWidth - menu.offsetWidth - 12))}px`;
}
