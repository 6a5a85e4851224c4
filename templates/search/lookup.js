// Reads the tables that content/lookup.py writes, and finds API objects in them.

function fold(text) {
  return text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").normalize("NFC").toLowerCase();
}

function words(text) {
  const pairs = (run) => ` ${[...run].map((_, at) => run.slice(at, at + 2)).join(" ")} `;
  return fold(text).replace(/[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]+/g, pairs).match(/[\p{L}\p{N}]+/gu) ?? [];
}

// Gives a function from the start of a key to its rows, as far as the first `most` files have them.
function openTable(folder) {
  const loaded = new Map();
  function load(name) {
    if (!loaded.has(name)) loaded.set(name, new Promise((resolve, reject) => {
      const script = Object.assign(document.createElement("script"), { src: `${folder}${name}.js` });
      script.onload = script.onerror = () => {
        script.remove();
        if (script.rows) return resolve(script.rows);
        loaded.clear();
        reject(new Error(`${script.src} cannot be loaded`));
      };
      document.head.append(script);
    }));
    return loaded.get(name);
  }
  return async (start, most = 2) => {
    const firsts = await load("index");
    const from = Math.max(firsts.findLastIndex((key) => key <= start), 0);
    const files = firsts.slice(from, from + most + 1).filter((key, at) => !at || key.startsWith(start));
    return (await Promise.all(files.map((key) => load(checksum(key))))).flat().filter(([key]) => key.startsWith(start));
  };
}

const partsOf = (name) => name.split(/\.|::/);
const squeezed = (text) => words(text).join("");

// The best first. `nx.Graph.add_e` finds networkx.Graph.add_edge, and so do `add edge` and `edge`.
async function findObjects(table, query) {
  const typed = query.trim().replace(/\(.*$|[.:]+$/, "");
  const owners = partsOf(typed).map(squeezed);
  const last = owners.pop();
  if (!last) return [];
  const starts = new Set([last, (owners.at(-1) ?? "") + last]);
  const rows = await Promise.all([...starts].map((start) => table(`n${start}`, 1)));
  const found = new Map();
  for (const [key, [kind, address, version]] of rows.flat()) {
    const name = key.slice(key.indexOf(" ") + 1);
    const parts = partsOf(name).map(squeezed);
    const own = parts.pop();
    // Such as a short name that the reader imports the library by, or a former module.
    const strangers = owners.filter((owner) => !parts.includes(owner));
    const tail = `.${partsOf(name).join(".")}`;
    const wanted = `.${partsOf(typed).join(".")}`;
    const ranks = [tail === wanted, tail.endsWith(wanted), own === last, own.startsWith(last), own.includes(last), true];
    const size = own.length * 1000 + name.length;
    found.set(name, { name, kind, address, version, rank: ranks.indexOf(true), size, isExact: own === last, strangers: strangers.length });
  }
  const fewest = Math.min(...[...found.values()].map(({ strangers }) => strangers));
  return [...found.values()].filter(({ strangers }) => strangers === fewest).sort((a, b) => a.rank - b.rank || a.size - b.size || (a.name < b.name ? -1 : 1));
}

async function hasObject(table, name) {
  return (await table(`n${squeezed(partsOf(name).slice(-2).join(""))} ${name}`)).some(([key]) => key.endsWith(` ${name}`));
}
