// Niceties only: the report is whole without this script.
"use strict";
document.documentElement.classList.add("scripted");

/** @param {HTMLButtonElement} button */
async function copyLine(button) {
  const line = button.nextElementSibling;
  getSelection().selectAllChildren(line);
  try {
    await navigator.clipboard.writeText(line.textContent);
    button.textContent = "Copied";
  } catch {
    button.textContent = "Selected: now copy it";
  }
  setTimeout(() => (button.textContent = "Copy"), 2000);
}

/** Opens what a link points at, and moves the keyboard there. @param {string} hash */
function reveal(hash) {
  const target = document.getElementById(hash.slice(1));
  if (!target) return;
  for (let parent = target; parent; parent = parent.parentElement) {
    if (parent instanceof HTMLDetailsElement) parent.open = true;
  }
  target.scrollIntoView();
  target.closest("details")?.querySelector("summary").focus({ preventScroll: true });
}

document.addEventListener("click", (event) => {
  if (event.target instanceof HTMLButtonElement) copyLine(event.target);
});
addEventListener("hashchange", () => reveal(location.hash));
reveal(location.hash);

document.addEventListener("change", (event) => {
  // What a link led to shows under any filter, until the address points elsewhere.
  if (location.hash) location.replace("#filtered");
  for (const item of document.querySelectorAll(".item")) {
    item.open = item.classList.contains(event.target.id.replace("only-", "has-"));
  }
});

// For browsers that cannot open a <details> by style alone.
addEventListener("beforeprint", () => {
  const closed = document.querySelectorAll(":is(.item, .check):not([open])");
  closed.forEach((details) => (details.open = true));
  addEventListener("afterprint", () => closed.forEach((details) => (details.open = false)), { once: true });
});
