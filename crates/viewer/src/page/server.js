// Questions to the server. Its answers are markup in which every text has been escaped.
export const byId = (id) => document.getElementById(id);

export class Unreachable extends Error {}

export async function ask(what, fields) {
  const request = { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify({ ask: what, ...fields }) };
  const response = await fetch("/api", request).catch(() => {
    throw new Unreachable("The debugger does not answer. Is `firedrill serve` still running?");
  });
  if (response.ok) return response.json();
  if (response.status === 413) throw new Error("That is more than the 2 MiB that the debugger takes at once.");
  throw new Error(response.status === 422 ? (await response.json()).error : await response.text());
}

// Shows a message in its place, or with none hides the place.
export function tell(place, message) {
  place.textContent = message ?? "";
  place.hidden = !message;
}

// Replaces what is in a place, and keeps open what the user had unfolded there.
const filled = new WeakMap();
const unfolded = new WeakMap();
export function fill(place, markup) {
  if (filled.get(place) === markup) return;
  filled.set(place, markup);
  if (!unfolded.has(place)) {
    unfolded.set(place, new Map());
    place.addEventListener("click", ({ target }) => {
      const fold = target.closest("summary")?.parentElement;
      if (fold?.dataset.fold) unfolded.get(place).set(fold.dataset.fold, !fold.open);
    });
  }
  place.innerHTML = markup;
  for (const fold of place.querySelectorAll("[data-fold]")) fold.open = unfolded.get(place).get(fold.dataset.fold) ?? fold.open;
}

export function fillWithProblem(place, error) {
  filled.delete(place);
  place.replaceChildren(Object.assign(document.createElement("pre"), { className: "problem", textContent: error.message }));
}

// Runs some work one at a time. Calls that come meanwhile become one more run, so a dragged slider makes no queue.
export function latestOnly(work) {
  let running = null;
  let isWanted = false;
  return () => {
    isWanted = true;
    running ??= (async () => {
      try {
        while (isWanted) {
          isWanted = false;
          await work();
        }
      } finally {
        running = null;
      }
    })();
    return running;
  };
}

export function address(parts) {
  const given = Object.entries(parts).filter(([, value]) => value || value === 0);
  return `#${given.map(([name, value]) => `${name}=${encodeURIComponent(value).replaceAll("%2F", "/")}`).join("&")}`;
}
