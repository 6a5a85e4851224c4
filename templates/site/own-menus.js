// Hides the version menu that a theme or an earlier tool gave the page: its list is no longer kept up.
// Such a menu is known by what it holds, entries that name versions of this site and lead to them.

function hideOwnMenus(site) {
  const plain = (text) => decode(text).toLowerCase().replace(/[^\p{L}\p{N}.]+/gu, "-").replace(/^v(?=\d)/, "");
  const names = new Set(site.versions.flatMap((one) => [one.name, one.title, ...one.aliases]).map(plain));
  for (const name of ["latest", "stable", "dev", "master"]) names.add(name);
  const content = mainContent();
  const saysVersion = (node) => /version/i.test(`${node.id} ${node.getAttribute("class")} ${node.ariaLabel}`);

  function namesVersion(item) {
    const words = item.textContent.trim().split(/[\s()[\],:]+/).filter(Boolean);
    if (words.length > 3 || !words.some((word) => names.has(plain(word)))) return false;
    if (item.localName === "option") return true;
    const target = item.getAttribute("href") === "#" ? location.pathname : item.pathname;
    return target.split("/").some((part) => names.has(plain(part)) || words.includes(part));
  }

  function isMenu(list) {
    if (list.closest(".docbuild-stamp, .version-switcher__container, .docbuild-hidden")) return false;
    // A list of releases in the text is the author's, as is a change log's table of contents.
    if (content !== document.body && content.contains(list) && !saysVersion(list)) return false;
    const items = [...list.querySelectorAll("a[href], option")];
    if (items.some((item) => item.matches(".reference.internal"))) return false;
    const found = items.filter(namesVersion).length;
    const isCalledSo = [list, list.parentElement].some(saysVersion) || /^versions?:?$/i.test(heading(list));
    return found * 2 >= items.length && found >= (isCalledSo ? 1 : 2);
  }

  const heading = (list) => list.previousElementSibling?.textContent.trim() ?? "";
  for (let menu of [...document.querySelectorAll("select, ul, dl, [class*=ersion]:not(a)")].filter(isMenu)) {
    if (menu.querySelector(".docbuild-stamp") || menu.contains(content)) continue;
    // Its button and its frame go with it.
    for (let outer = menu.parentElement; outer; outer = outer.parentElement) {
      if (outer.contains(content) || outer.querySelector(".docbuild-stamp, .reference.internal, input[name=q]")) break;
      if (saysVersion(outer) || outer.matches("details, .dropdown")) menu = outer;
    }
    for (let part = menu; part; part = part.previousElementSibling) {
      const isTitle = /^(other |select )?(versions?|branches|tags|releases):?$/i.test(part.textContent.trim());
      if (part !== menu && !isTitle) break;
      part.classList.add("docbuild-hidden");
    }
  }
}

// Some menus are made by a script, once their own list has arrived.
function watchForOwnMenus(site) {
  hideOwnMenus(site);
  let due;
  const observer = new MutationObserver(() => { due ??= setTimeout(() => { due = null; hideOwnMenus(site); }, 50); });
  observer.observe(document.body, { childList: true, subtree: true });
  setTimeout(() => observer.disconnect(), 10000);
}
