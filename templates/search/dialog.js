// The search dialog. This script lies in the version's _static folder, beside the index.

const statics = new URL(".", document.currentScript.src).href;
const folder = new URL("..", statics).href;
const table = openTable(`${statics}docbuild-search/`);
const MOST_OBJECTS = 7;
const MOST_SECTIONS = 5;

function make(tag, attributes, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

const input = make("input", {
  type: "text", role: "combobox", placeholder: "Search the docs", "aria-label": "Search the docs",
  "aria-controls": "docbuild-results", "aria-expanded": "false", "aria-autocomplete": "list",
  autocomplete: "off", autocapitalize: "off", spellcheck: "false", enterkeyhint: "go", maxlength: 200,
});
const closer = make("button", { type: "button" }, "Close");
const results = make("div", { id: "docbuild-results", role: "listbox", "aria-label": "Results" });
const status = make("div", { role: "status" });
const dialog = make("dialog", { class: "docbuild-search", "aria-label": "Search", lang: "en" },
  make("div", { class: "docbuild-query" }, input, closer), results, status);
const options = () => [...results.querySelectorAll("[role=option]")];
const chosen = () => results.querySelector("[aria-selected=true]");
const isShown = (address) => options().some((option) => option.href === new URL(address, folder).href);

function choose(option) {
  chosen()?.setAttribute("aria-selected", "false");
  option?.setAttribute("aria-selected", "true");
  option?.scrollIntoView({ block: "nearest" });
  if (option) input.setAttribute("aria-activedescendant", option.id);
  else input.removeAttribute("aria-activedescendant");
  input.setAttribute("aria-expanded", Boolean(option));
}

function addGroup(label, items) {
  if (!items.length) return;
  const first = options().length;
  const links = items.map(({ href, title, note, text = [] }, at) => make(
    "a", { href, id: `docbuild-result-${first + at}`, role: "option", "aria-selected": "false", tabindex: -1 },
    make("b", {}, title), " ", make("small", {}, note), " ",
    make("span", {}, ...text.map(([piece, isMatch]) => isMatch ? make("mark", {}, piece) : piece)),
  ));
  const heading = make("div", { "aria-hidden": "true" }, label);
  results.append(make("div", { role: "group", "aria-label": label }, heading, ...links));
  if (!chosen()) choose(links[0]);
}

const asCode = (name) => make("code", {}, ...name.split(/(?<=[._])/).flatMap((part) => [part, make("wbr", {})]));

// On a published site, its script knows the other versions.
async function elsewhere(query) {
  const found = await window.docbuildOtherVersions?.(query).catch(() => []) ?? [];
  const here = await Promise.all(found.map(({ name }) => hasObject(table, name)));
  return found.filter((_, at) => !here[at]).slice(0, 3);
}

// Each kind of result is shown as it arrives, and none moves one that is shown already.
async function search(query, isLatest) {
  const objects = (await findObjects(table, query)).slice(0, MOST_OBJECTS);
  let others = objects[0]?.strangers ? await elsewhere(query) : null;
  const offer = () => addGroup("In other versions", others.splice(0).map(({ name, href, version }) => (
    { href, title: asCode(name), note: `not in this version; open it in ${version}` }
  )));
  if (!isLatest()) return;
  results.replaceChildren();
  choose(null);
  if (others?.[0]?.strangers < objects[0]?.strangers) offer();
  addGroup("API", objects.map(({ name, kind, address }) => ({ href: folder + address, title: asCode(name), note: kind })));
  others ??= await elsewhere(query);
  if (others[0]?.isExact && isLatest()) offer();

  // Texts weigh the most, so they wait for a pause in the typing.
  await new Promise((resume) => setTimeout(resume, 120));
  if (!isLatest()) return;
  const listed = new Set(objects.map(({ address }) => checksum(address)));
  const numbers = (await findSections(table, query)).filter((number) => !listed.has(number));
  const sections = await Promise.all(numbers.slice(0, MOST_SECTIONS).map((number) => loadSection(table, number)));
  if (!isLatest()) return;
  addGroup("Text", sections.flat().filter(({ address }) => !isShown(address)).map(({ address, title, pageTitle, text }) => (
    { href: folder + address, title: title || address, note: title.endsWith(pageTitle) ? "" : pageTitle, text: snippet(text, query) }
  )));
  offer();
  const count = options().length;
  report(query, count ? `${count} result${count > 1 ? "s" : ""}.` : `Nothing found for “${query}”.`, numbers.length > MOST_SECTIONS);
}

function report(query, text, hasMore) {
  const form = document.querySelector("form[action] input[name=q]")?.form;
  const href = form && `${form.action.replace(/[?#].*/, "")}?q=${encodeURIComponent(query)}`;
  status.replaceChildren(query.trim() && text, ...hasMore && href ? [" ", make("a", { href }, "Open the full search")] : []);
}

let latest;
function update() {
  const query = input.value;
  const run = latest = search(query, () => run === latest).catch(() => {
    if (run === latest) report(query, "The search index cannot be loaded. Check the connection, or reload the page.", true);
  });
}

function show(text) {
  if (!dialog.isConnected) document.body.append(dialog);
  // Each theme has its own switch for dark mode, but all of them make the text light.
  const { color } = getComputedStyle(document.querySelector("article, div.body, [role=main]") ?? document.body);
  dialog.classList.toggle("docbuild-dark", color.match(/[\d.]+/g).slice(0, 3).reduce((sum, part) => sum + +part, 0) > 450);
  if (!dialog.open) dialog.showModal();
  input.focus();
  if (!text) return input.select();
  input.value = text;
  update();
}

input.addEventListener("input", update);
closer.addEventListener("click", () => dialog.close());
dialog.addEventListener("click", ({ target, ctrlKey, metaKey }) => {
  if (target === dialog || (target.closest("a") && !ctrlKey && !metaKey)) dialog.close();
});
dialog.addEventListener("keydown", async (event) => {
  event.stopPropagation(); // Themes turn pages on the arrow keys.
  if (event.target !== input || event.isComposing) return;
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step && event.key !== "Enter") return;
  event.preventDefault();
  if (step) return choose(options().at((options().indexOf(chosen()) + step) % options().length));
  // The list may still be that of an earlier letter.
  if (chosen() === (options()[0] ?? null)) await latest;
  chosen()?.dispatchEvent(new MouseEvent("click", { bubbles: true, ctrlKey: event.ctrlKey, metaKey: event.metaKey }));
});

// These run before the theme's own handlers. The form on Sphinx's page of results stays as it is.
function takeOver(type, wanted) {
  addEventListener(type, (event) => {
    const [target] = event.composedPath();
    if (!target.closest || !wanted(target, event)) return;
    event.preventDefault();
    event.stopImmediatePropagation();
    show(type === "input" && target.value);
    if (type === "input") target.value = "";
  }, true);
}
const isThemesBox = (target) => target.matches("form input[name=q]") && !document.getElementById("search-results");
// The closed dialog keeps the focus until the browser next draws the page.
const takesText = (target) => target === input ? dialog.open : target.isContentEditable || target.closest("input, textarea, select");
takeOver("keydown", (target, { key, ctrlKey, metaKey, altKey }) => (ctrlKey || metaKey) && !altKey
  ? key?.toLowerCase() === "k"
  : key === "/" && !takesText(target));
takeOver("click", (target) => isThemesBox(target) || target.closest(".search-button__button"));
takeOver("input", isThemesBox);
