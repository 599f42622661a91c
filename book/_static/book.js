document.addEventListener("DOMContentLoaded", () => {
  // On a phone the contents are a drawer, which the theme leaves open over the chosen section.
  for (const drawer of document.querySelectorAll("dialog")) {
    drawer.addEventListener("click", (event) => event.target.closest("a[href*='#']") && drawer.close());
  }

  // A table that is cut off at a column's edge looks complete, so it says that there is more.
  const watcher = new ResizeObserver((entries) => {
    for (const { target } of entries) {
      target.previousElementSibling.hidden = target.scrollWidth <= target.clientWidth + 1;
    }
  });
  for (const box of document.querySelectorAll(".table-scroll, .pst-scrollable-table-container")) {
    const hint = Object.assign(document.createElement("p"), { className: "more-columns", hidden: true });
    hint.textContent = `Scroll sideways for all ${box.querySelector("tr").cells.length} columns →`;
    box.before(hint);
    watcher.observe(box);
  }

  // Someone who came for the findings can put the code away, on every page at once.
  if (document.querySelector("div.cell:not(.tag_hide-input) .cell_input")) {
    const button = Object.assign(document.createElement("button"), { className: "code-switch" });
    const show = (hidden) => {
      localStorage.setItem("mlslib-code", hidden ? "hidden" : "");
      document.body.classList.toggle("without-code", hidden);
      button.textContent = hidden ? "Show the code" : "Read without the code";
    };
    button.onclick = () => show(!document.body.classList.contains("without-code"));
    show(localStorage.getItem("mlslib-code") === "hidden");
    document.querySelector("article h1").after(button);
  }
});
