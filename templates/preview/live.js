// Added to each page that `docbuild serve` sends: reloads it when it changes, and shows problems.
(() => {
  const mark = document.currentScript.dataset.mark;
  const scrollKey = `docbuild-scroll:${location.pathname}`;
  const saved = sessionStorage.getItem(scrollKey);
  if (saved) {
    sessionStorage.removeItem(scrollKey);
    const restore = () => scrollTo({ ...JSON.parse(saved), behavior: "instant" });
    restore();
    addEventListener("load", restore);
  }

  // A shadow root keeps the theme's styles out.
  const host = document.createElement("docbuild-problems");
  const root = host.attachShadow({ mode: "open" });
  root.innerHTML = `
    <style>
      details { position: fixed; right: 1rem; bottom: 1rem; z-index: 2147483647; overflow: auto;
        max-width: min(60rem, calc(100vw - 2rem)); max-height: 70vh; border-radius: 6px;
        background: #fff6d6; color: #3d3000; box-shadow: 0 2px 12px #0005; font: 14px/1.5 system-ui, sans-serif; }
      details.error { background: #5c0f14; color: #fff; }
      summary { padding: 8px 14px; cursor: pointer; font-weight: 600; }
      pre { margin: 0; padding: 0 14px 12px; white-space: pre-wrap; overflow-wrap: anywhere;
        font: 13px/1.5 ui-monospace, monospace; }
    </style>
    <details role="alert" hidden><summary></summary><pre></pre></details>`;
  document.documentElement.append(host);
  const [panel, summary, text] = ["details", "summary", "pre"].map((name) => root.querySelector(name));

  // The reader's choice for the warnings outlasts each reload, and each error in between.
  const openKey = "docbuild-warnings-open";
  summary.addEventListener("click", () => {
    if (!panel.classList.contains("error")) sessionStorage.setItem(openKey, panel.open ? "" : "yes");
  });

  function report({ error, warnings, title = "The build failed" }) {
    if (!error) panel.open = Boolean(sessionStorage.getItem(openKey));
    else if (!panel.classList.contains("error")) panel.open = true;
    panel.classList.toggle("error", Boolean(error));
    panel.hidden = !error && !warnings.length;
    summary.textContent = error ? title : `${warnings.length} warning${warnings.length > 1 ? "s" : ""}`;
    text.textContent = error || warnings.join("\n");
  }

  // Browsers allow few connections to one server, so a hidden tab waits without one.
  let waiting;
  document.addEventListener("visibilitychange", () => waiting?.abort());
  const pause = () => new Promise((resolve) => setTimeout(resolve, 300));

  (async () => {
    let after = "";
    let failures = 0;
    for (;;) {
      try {
        while (document.hidden) await pause();
        waiting = new AbortController();
        const query = new URLSearchParams({ after, path: decodeURIComponent(location.pathname) });
        const state = await (await fetch(`/__docbuild__/wait?${query}`, { signal: waiting.signal })).json();
        if (state.mark !== mark) {
          sessionStorage.setItem(scrollKey, JSON.stringify({ left: scrollX, top: scrollY }));
          return location.reload();
        }
        [after, failures] = [state.generation, 0];
        report(state);
      } catch ({ name }) {
        after = "";
        // One request also fails when the reader leaves the page.
        if (name !== "AbortError" && ++failures === 3) {
          report({ title: "The preview has stopped", error: "This page no longer follows your edits. Run `docbuild serve` again." });
        }
        await pause();
      }
    }
  })();
})();
