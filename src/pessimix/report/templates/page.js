// A link opens whatever hides its target. It scrolls by itself, since a frame such as MLflow's lets no link navigate.
const reveal = (hash) => {
  const target = document.getElementById(decodeURIComponent(hash.slice(1)));
  if (!target) return;
  for (let part = target; part; part = part.parentElement) {
    part.classList.remove("filtered");
    if (part.matches("details")) part.open = true;
  }
  target.scrollIntoView();
};
addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='#']");
  if (link && self !== top) event.preventDefault();
  if (link) reveal(link.getAttribute("href"));
});
reveal(location.hash);

// For browsers from before 2025, whose styles cannot unfold anything.
addEventListener("beforeprint", () => {
  const folded = document.querySelectorAll("details:not([open], .lookup)");
  for (const part of folded) part.open = true;
  addEventListener("afterprint", () => folded.forEach((part) => part.open = false), {once: true});
});
