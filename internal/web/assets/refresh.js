// Fetches the page again every two seconds, and puts the new #live in place of the old one.
"use strict";

const every = 2000;
const patience = 15000;
const pause = document.getElementById("pause");
const offline = document.getElementById("offline");
let paused = false;
let pressing = false;
let ranks = ranksIn(document.getElementById("live"));

pause.hidden = false;
pause.addEventListener("click", () => {
  paused = !paused;
  pause.textContent = paused ? "Resume" : "Pause";
});

addEventListener("pointerdown", (event) => (pressing = event.button === 0));
for (const end of ["pointerup", "pointercancel", "blur"]) addEventListener(end, () => (pressing = false));

// A replacement would lose a click that has begun, or the text that is selected.
function inUse(live) {
  const selection = getSelection();
  return pressing || (!selection.isCollapsed && live.contains(selection.anchorNode));
}

function ranksIn(live) {
  return new Map([...live.querySelectorAll("[data-key]")].map((row) => [row.dataset.key, Number(row.dataset.rank)]));
}

// Compares with the latest page that had rows, so a refresh that timed out hides no move.
function markMoves(live) {
  for (const row of live.querySelectorAll("[data-key]")) {
    const rank = Number(row.dataset.rank);
    if (!ranks.has(row.dataset.key)) {
      if (ranks.size > 0) row.dataset.moved = "new";
    } else if (rank !== ranks.get(row.dataset.key)) {
      row.dataset.moved = rank < ranks.get(row.dataset.key) ? "up" : "down";
    }
  }
  const latest = ranksIn(live);
  if (latest.size > 0) ranks = latest;
}

// Keeps the place that the table is scrolled to, and the keyboard's focus.
function replace(before, after) {
  const scrolled = document.getElementById("table")?.scrollLeft ?? 0;
  const focused = before.contains(document.activeElement) ? document.activeElement : null;
  before.replaceWith(after);
  document.getElementById("table")?.scrollTo(scrolled, 0);
  if (focused) {
    const same = (other) => (focused.id ? other.id === focused.id : other.href === focused.href);
    [...after.querySelectorAll("a, [id]")].find(same)?.focus({ preventScroll: true });
  }
}

async function refresh() {
  const response = await fetch(location.href, { signal: AbortSignal.timeout(patience) });
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const before = document.getElementById("live");
  const after = page.getElementById("live");
  if (!after) throw new Error(`the answer is not the page, and has the status ${response.status}`);
  if (paused || inUse(before)) return;

  markMoves(after);
  replace(before, after);
  // The forms keep what is being typed, unless the index has come into being or has other columns now.
  const labels = (forms) => [...forms.querySelectorAll("label")].map((label) => label.textContent).join();
  const forms = document.getElementById("forms");
  const newForms = page.getElementById("forms");
  if (forms && labels(newForms) !== "" && labels(newForms) !== labels(forms)) forms.replaceWith(newForms);
}

async function keepRefreshing() {
  if (!paused && !document.hidden) {
    offline.hidden = await refresh().then(() => true, () => false);
  }
  setTimeout(keepRefreshing, every);
}

setTimeout(keepRefreshing, every);
