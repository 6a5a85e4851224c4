// The banner, and the notices that tell a reader why this is not the page or the place that was asked for.

let notices;

// They head the content. Once that has scrolled away they hold to the window's foot, where no theme has a bar.
function addNotice(className, role, ...content) {
  if (!notices) {
    const room = element("div", { className: "docbuild-notices" });
    const closer = element("button", { type: "button", ariaLabel: "Hide this notice" }, "×");
    notices = room.appendChild(element("div", { lang: "en" }, closer));
    mainContent().prepend(room);
    const pin = (isPinned) => {
      room.style.minHeight = isPinned ? `${room.offsetHeight}px` : "";
      notices.classList.toggle("docbuild-dark", isDark());
      notices.classList.toggle("docbuild-pinned", isPinned);
    };
    // A theme's bar may cover the top of the window.
    const isPast = () => scrollY > 0 && room.getBoundingClientRect().top < (mainContent().getBoundingClientRect().top + scrollY > 70 ? 50 : 0);
    const update = () => pin(!notices.isDismissed && isPast());
    closer.addEventListener("click", () => { notices.isDismissed = true; update(); });
    addEventListener("scroll", update, { passive: true });
    requestAnimationFrame(update);
  }
  notices.isDismissed = false;
  const notice = notices.appendChild(element("div", { className, role }));
  notice.append(...content);
  dispatchEvent(new Event("scroll"));
  return notice;
}

function tell(...content) {
  const text = element("div", {}, ...content);
  for (const other of notices?.querySelectorAll(".docbuild-notice") ?? []) if (other.textContent === text.textContent) other.remove();
  return addNotice("docbuild-notice", "status", ...text.childNodes);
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
  const label = hasStable && home.title !== "stable" ? `the stable version, ${home.title}` : home?.title;
  addNotice("docbuild-banner", "note", text, " ", ...home ? [linkTo(site, site.lead, {}, `Go to ${label}`), "."] : []);
}

// The switcher names the page that it did not find in the address, which also reaches a new tab.
function takeMissingPage() {
  const address = new URL(location.href);
  const missing = address.searchParams.get(MISSING);
  if (missing === null) return null;
  address.search = address.search.replace(new RegExp(`[?&]${MISSING}=[^&]*`), "");
  history.replaceState(history.state, "", address);
  return missing.slice(0, 200);
}

// The 404 page never sees an anchor that has left a page which still exists.
let aboutAnchor;
async function explainAnchor(site) {
  aboutAnchor?.remove();
  const anchor = location.hash;
  const id = decode(anchor.slice(1));
  if (!id || document.getElementById(id)) return;
  if (movedAnchor(site, page, anchor)) {
    const found = await firstFound(site, decode(folder), moves(site, page, anchor).reverse()).catch(() => null);
    if (found) return location.replace(found);
  }
  const steps = (await historyOfPage(site)).findLast((steps) => steps.some((step) => isAt(step, page, anchor)));
  if (steps && anchor === location.hash) aboutAnchor = tell(...whereabouts(site, steps, decode(folder), page, anchor));
}
