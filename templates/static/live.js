// The parts of a page that are marked data-live follow the server's.
const PAUSE_MS = 2000;
const FOCUSABLE = "a, button, input, select";
const idOf = (part) => part.getAttribute("id"); // A form's `id` is its field of that name, if it has one.
const served = new Map([...document.querySelectorAll("[data-live]")].map((part) => [idOf(part), part.innerHTML]));

export function parsed(html) {
  return new DOMParser().parseFromString(html, "text/html");
}

export async function refresh() {
  const address = location.href;
  const response = await fetch(address, { headers: { "X-Requested-With": "Refresh" } }).catch(() => null);
  const isAway = !response?.ok || response.redirected;
  document.getElementById("offline").hidden = !isAway;
  if (isAway) return;
  const page = parsed(await response.text());
  if (address !== location.href) return; // A later choice has its own request.
  for (const part of document.querySelectorAll("[data-live]")) {
    const next = page.getElementById(idOf(part));
    if (next && next.innerHTML !== served.get(idOf(part))) replace(part, next);
  }
}

// Keyboard focus stays on the same control, if that is still there.
function replace(part, next) {
  const identity = (control) => [control.name, control.type === "checkbox" && control.value, control.href,
    control.getAttribute("formaction"), control.dataset.copy, control.readOnly && control.value].join();
  const focused = part.contains(document.activeElement) && identity(document.activeElement);
  served.set(idOf(part), next.innerHTML);
  part.replaceWith(next);
  if (focused) [...next.querySelectorAll(FOCUSABLE)].find((control) => identity(control) === focused)?.focus();
}

// A slow server is asked less often.
async function follow() {
  const start = performance.now();
  if (!document.hidden) await refresh();
  setTimeout(follow, Math.max(PAUSE_MS, 5 * (performance.now() - start)));
}

if ("follows" in document.body.dataset) setTimeout(follow, PAUSE_MS);
