// What is typed into a form marked data-draft stays in this tab until that form is sent.
import { addAspect, on } from "./forms.js";

const key = (form) => `${location.pathname} ${form.dataset.draft}`;
const fields = (form) => [...form.querySelectorAll("textarea, input:not([type=hidden])")];

on("input", "[data-draft]", (form) => sessionStorage.setItem(key(form), JSON.stringify(fields(form).map((field) => field.value))));

// A form that is refused comes back from the server with what was typed, which is then a draft again.
on("submit", "[data-draft]", (form) => sessionStorage.removeItem(key(form)));

for (const form of document.querySelectorAll("[data-draft]")) {
  const draft = JSON.parse(sessionStorage.getItem(key(form))) ?? [];
  while (form.querySelector("template") && fields(form).length < draft.length) addAspect(form);
  draft.forEach((value, at) => (fields(form)[at].value = value));
  if ("refused" in form.dataset) form.dispatchEvent(new Event("input", { bubbles: true }));
}
