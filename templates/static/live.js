// Parts of a page that are marked data-live follow the server's.
async function refresh() {
  const response = await fetch(location.href);
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  for (const part of document.querySelectorAll("[data-live]")) {
    const next = fresh.getElementById(part.id);
    if (next && next.innerHTML !== part.innerHTML) part.replaceWith(next);
  }
}
if (document.querySelector("[data-live]")) setInterval(() => document.hidden || refresh(), 2000);
