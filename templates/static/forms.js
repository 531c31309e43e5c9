// What buttons and forms do besides submitting. Each is asked for by a data attribute.
import { parsed, refresh } from "./live.js";

const setBusy = (isBusy) => document.body.classList.toggle("busy", isBusy);

export function on(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const element = event.target.closest?.(selector);
    if (element) handle(element, event);
  });
}

on("click", "[data-confirm]", (button, event) => confirm(button.dataset.confirm) || event.preventDefault());

// navigator.clipboard exists only on HTTPS and localhost, and teams use plain HTTP on their own networks.
on("click", "[data-copy]", (button) => {
  const link = button.dataset.copy || button.parentElement.querySelector("input").value;
  document.addEventListener("copy", (event) => {
    event.clipboardData.setData("text/plain", link);
    event.preventDefault();
    button.classList.add("copied");
    setTimeout(() => button.classList.remove("copied"), 1500);
  }, { once: true });
  document.execCommand("copy");
});

on("change", "[data-instant]", async (form) => {
  history.replaceState(null, "", `?${new URLSearchParams(new FormData(form))}`);
  setBusy(true);
  await refresh();
  setBusy(false);
});

export function addAspect(form) {
  const template = form.querySelector("template");
  template.before(template.content.cloneNode(true));
  form.querySelector("[data-another]").disabled = form.querySelectorAll("[data-aspect]").length >= template.dataset.most;
  return template.previousElementSibling;
}

on("click", "[data-another]", (button) => addAspect(button.form).querySelector("input").focus());

function tryDescription(aspect) {
  const button = aspect.querySelector("[data-try]");
  const fields = button.form.elements;
  const body = new URLSearchParams({
    csrf_token: fields.csrf_token.value,
    backbone: fields.backbone?.value ?? "",
    description: aspect.querySelector("[name=description]").value,
  });
  return fetch(button.dataset.try, { method: "POST", body }).catch(() => null);
}

// The server loads the backbone and reads the sample while the first description is still being typed.
let warming;
on("input", "[name=description]", (field) => field.value.trim() && (warming ??= tryDescription(field.closest("[data-aspect]"))));

on("click", "[data-try]", async (button) => {
  const aspect = button.closest("[data-aspect]");
  const result = aspect.querySelector(".tried");
  result.replaceChildren(document.createElement("progress"), " Reading sample documents. The first try loads the backbone, and takes longer.");
  await warming;
  const response = await tryDescription(aspect);
  const shown = response && parsed(await response.text()).querySelector("[data-tried], .note.problem");
  result.replaceChildren(shown ?? "The server did not answer, or you are signed out.");
});

// Only XMLHttpRequest tells how much of a file has gone.
on("submit", "[data-upload]", (form, event) => {
  event.preventDefault();
  const bar = form.querySelector("progress");
  const status = form.querySelector("[role=status]");
  const request = new XMLHttpRequest();
  event.submitter.disabled = true;
  bar.hidden = false;
  status.textContent = "Sending…";
  request.upload.onprogress = ({ loaded, total }) => (bar.value = loaded / total);
  request.upload.onload = () => {
    bar.removeAttribute("value");
    status.textContent = "Reading…";
  };
  request.onloadend = () => {
    bar.hidden = true;
    event.submitter.disabled = false;
    status.textContent = "";
    if (request.status === 200) return location.assign(request.responseURL);
    const messages = parsed(request.responseText).getElementById("messages");
    if (messages) document.getElementById("messages").replaceWith(messages);
    else status.textContent = "The upload was broken off. The file may be larger than 1 GB.";
  };
  request.open("POST", form.action);
  request.send(new FormData(form));
});

// A page that takes a while to come shows a moving bar. Downloads leave the page in place, so they get none.
on("submit", "form", (form, event) => event.defaultPrevented || setBusy(true));
on("click", ".sidebar a, .tabs a, a.button:not([data-file])", (link, event) => setBusy(!event.ctrlKey && !event.metaKey && !link.hash));
addEventListener("pageshow", () => setBusy(false));
