// Pressing a key clicks the visible element that has it as `data-key`.
document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
  if (event.target.matches("input, select, textarea")) return;
  if (event.key === "Enter" && event.target.matches("a, button")) return;
  const target = [...document.querySelectorAll("[data-key]")].find(
    (element) =>
      element.dataset.key === event.key.toLowerCase() &&
      element.offsetParent &&
      !element.closest("[inert]"),
  );
  if (!target) return;
  event.preventDefault();
  target.click();
});

// After a click with a mouse or finger, Enter must not press the same button for the next pair.
document.addEventListener("click", (event) => event.detail && event.target.closest("button")?.blur());
