// j and k move the focus through the results, so that Enter opens one as it does any link.

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  const inField = event.target.matches("input, textarea, select");
  const leavesSearch = event.key === "ArrowDown" && event.target.matches("[type=search]");
  const step = leavesSearch ? 1 : !inField && { j: 1, k: -1 }[event.key];
  if (!step) return;
  event.preventDefault();
  const rows = [...document.querySelectorAll("#results .pattern-row")];
  const at = rows.indexOf(event.target.closest(".pattern-row"));
  rows[Math.max(at + step, 0)]?.querySelector(".row-title").focus();
});

// Someone who went down to the results before the answer came would lose the focus with the old rows.
let wasInResults = false;
document.addEventListener("htmx:before:swap", () => (wasInResults = !!document.activeElement.closest("#results")));
document.addEventListener("htmx:after:swap", () => wasInResults && document.querySelector("#results .row-title")?.focus());
