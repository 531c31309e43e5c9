// The language model suggests a name for each group that has none. Nothing is kept until the form is sent.
const button = document.querySelector("[data-suggest]");
const note = document.getElementById("suggested");

async function suggestion(input) {
  const body = new URLSearchParams({ csrf_token: button.form.elements.csrf_token.value, number: input.name.split(".")[1] });
  const response = await fetch(button.dataset.suggest, { method: "POST", body }).catch(() => null);
  return (await response?.json().catch(() => null)) ?? { error: "The server did not answer. Reload the page." };
}

button?.addEventListener("click", async () => {
  const problems = new Set();
  let count = 0;
  button.disabled = true;
  note.hidden = false;
  note.textContent = "Asking the language model…";
  for (const input of button.form.querySelectorAll("input[name^='name.']")) {
    if (input.value) continue;
    const { name, error } = await suggestion(input);
    if (name) {
      input.value ||= name;
      count += 1;
    } else if (error) {
      if (problems.has(error)) break; // It is not about one group.
      problems.add(error);
    }
  }
  const done = count ? `Names suggested by the model: ${count}. Check them before you keep them.` : "No name was suggested.";
  note.textContent = [done, ...problems].join(" ");
  button.disabled = false;
});
