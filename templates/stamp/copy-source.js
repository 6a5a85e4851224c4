addEventListener("click", ({ target }) => {
  const code = target.closest(".copybtn")?.parentNode.querySelector("pre")?.cloneNode(true);
  if (!code) return;
  for (const extra of code.querySelectorAll(".viewcode-back, .linenos")) extra.remove();
  addEventListener("copy", (event) => {
    event.clipboardData.setData("text/plain", code.textContent);
    event.preventDefault();
  }, { once: true });
}, true);
