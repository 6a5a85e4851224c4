// Leads a reader from this place to the same one in another version, or to the nearest.

const MISSING = "docbuild-missing";

// The address's anchor while that is in view, else that of the section or object that is being read.
function anchorInView() {
  const top = (node) => node.getBoundingClientRect().top;
  const named = document.getElementById(decode(location.hash.slice(1)));
  if (!scrollY || (named && top(named) > -40 && top(named) < innerHeight - 40)) return location.hash;
  const places = [...mainContent().querySelectorAll("section[id], div.section[id], dt[id]")];
  // The last sections of a page never reach the top of the window.
  const isAtEnd = scrollY + innerHeight >= document.documentElement.scrollHeight - 2;
  const passed = places.filter((node) => node.offsetParent && top(node) < innerHeight * (isAtEnd ? 0.8 : 0.25));
  const read = passed.at(-1);
  if (!read || read.querySelector(":scope > h1")) return "";
  // Sphinx numbers a section whose title is taken, and the numbers differ between versions.
  const isNumbered = (node) => /^id\d+$/.test(node.id);
  const id = isNumbered(read) ? read.querySelector(":scope > span[id]")?.id ?? read.id : read.id;
  return `#${encodeURIComponent(id)}`;
}

// The pages above this one: in the navigation, and then by address.
function pagesAbove(site) {
  const start = site.folder(decode(folder));
  const links = ["li.current > a[href]", "[class*=breadcrumb] a[href]"]
    .flatMap((selector) => [...document.querySelectorAll(selector)].reverse())
    .filter((link) => link.href.startsWith(start))
    .map((link) => link.href.slice(start.length).replace(/[?#].*/, ""));
  const parts = stem(page).split("/");
  const folders = parts.map((_, at) => `${parts.slice(0, at).join("/")}/index.html`).reverse();
  return [...new Set([...links, ...folders])].filter((above) => stem(above) && stem(above) !== stem(page));
}

async function hasAnchor(address) {
  const text = await (await fetch(address)).text();
  return new DOMParser().parseFromString(text, "text/html").getElementById(decode(splitAnchor(address)[1].slice(1)));
}

async function destination(site, name, anchor) {
  const histories = hasObjects() && positionOf(site, name || site.home) >= 0 ? await historyOfPage(site) : [];
  const placeOf = (anchor) => {
    const steps = anchor && histories.findLast((steps) => steps.some((step) => isAt(step, page, anchor)));
    const at = steps && stateIn(site, steps, name || site.home)?.at;
    return at ? [splitAnchor(at)] : [];
  };
  const earlier = origins(site, page, anchor);
  const choices = [...placeOf(anchor), [page, anchor], ...moves(site, page, anchor), ...earlier];
  const same = await firstFound(site, name, choices);
  const forAnchor = earlier.filter(([, , isOfAnchor]) => isOfAnchor);
  if (same && forAnchor.length && !await hasAnchor(same)) {
    for (const choice of forAnchor) {
      const found = await firstFound(site, name, [choice]);
      if (found && await hasAnchor(found)) return found;
    }
  }
  if (same) return same;
  const first = mainContent().querySelector("dt[id]");
  const near = [...placeOf(first && `#${first.id}`), ...pagesAbove(site).map((above) => [above, ""])];
  const address = new URL(await firstFound(site, name, near) ?? site.folder(name));
  address.search = `${MISSING}=${encodeURIComponent(page)}`;
  return address.href;
}

// The address is looked up when the reader nears the link, so that a new tab or a copy gets the right one too.
function linkTo(site, name, properties, ...children) {
  const link = element("a", properties, ...children);
  let anchor, lookup, isKnown;
  const guess = (anchor) => { link.href = site.folder(name) + page + location.search + anchor; };
  function prepare() {
    if (lookup && anchor === anchorInView()) return lookup;
    guess(anchor = anchorInView());
    isKnown = false;
    const mine = lookup = destination(site, name, anchor).then((address) => {
      if (mine === lookup) [link.href, isKnown] = [address, true];
      return address;
    }, () => { lookup = null; });
    return mine;
  }
  async function follow(event) {
    if (event.button > 1 || event.altKey || event.defaultPrevented) return;
    const looking = prepare();
    if (isKnown) return;
    event.preventDefault();
    const address = await looking;
    if (!address) {
      link.closest(":popover-open")?.hidePopover();
      const title = site.version(name || site.home).title;
      tell(`Version ${title} cannot be reached just now. `, element("a", { href: link.href }, "Try this page there"), ".");
    } else if (event.button || event.ctrlKey || event.metaKey || event.shiftKey) open(address, "_blank", "noopener");
    else location.href = address;
  }
  guess(location.hash);
  for (const nearing of ["pointerenter", "focus"]) link.addEventListener(nearing, prepare);
  for (const choosing of ["click", "auxclick"]) link.addEventListener(choosing, follow);
  return link;
}
