// Label Studio's editor, made to take one keystroke an answer and never to end in a dead end.
(() => {
  const project = document.currentScript.dataset.project;
  const LOOK_EVERY_MS = 2000;
  const WAITING =
    "Waiting for new questions, which appear here by themselves. " +
    "If none comes within a minute, Aspectwise has stopped: tell your admin.";
  const editor = () => window.dataManager?.lsf?.lsf;
  const stream = () => window.dataManager.lsf;
  let isCutOff = false;
  const isBusy = () => !editor() || editor().isLoading || editor().isSubmitting;
  const data = () => editor().task?.dataObj ?? {};
  const shownAnswer = () => editor().annotationStore.selected; // A new one each time that a task is shown.
  const isWaiting = () => editor().noTask || data().screen === "notice";

  function say(text) {
    const status = document.getElementById("aw-status");
    status.textContent = text;
    status.hidden = !text;
  }

  // A changed answer is saved in place. Whoever went back for it then wants to go on.
  async function submit() {
    const annotation = shownAnswer();
    say("");
    if (isBusy()) return;
    annotation.submissionInProgress();
    if (!annotation.pk) return editor().submitAnnotation();
    await stream().onUpdateAnnotation(editor(), annotation);
    await stream().loadTask();
  }

  const choices = () => JSON.stringify(shownAnswer()?.results.map((r) => r.value.choices));
  const openRows = () => document.querySelectorAll(".aw-row:has(input):not(:has(.ant-radio-checked))").length;

  const pause = (ms) => new Promise((resume) => setTimeout(resume, ms));

  // The last row's choice submits, unless there is feedback to read, or other rows that may need a change too.
  async function afterInput() {
    if (!editor()?.task || isWaiting()) return;
    const [answer, before] = [shownAnswer(), choices()];
    const isRevision = !openRows() && document.querySelectorAll(".aw-row:has(input)").length > 1;
    do await pause(30);
    while (isBusy());
    if (shownAnswer() !== answer || isWaiting() || choices() === before || openRows() || data().feedback_html) return;
    if (isRevision) say("Press Enter or Update to save your changes.");
    else submit();
  }

  function onKey(event) {
    const isPlain = !event.ctrlKey && !event.metaKey && !event.altKey;
    if (event.repeat && isPlain && /^(\w|Enter)$/.test(event.key)) {
      event.stopImmediatePropagation(); // A key that is held down must not answer the next question too.
    } else if (/^\w$/.test(event.key)) {
      afterInput();
    } else if (isBusy()) {
      return;
    } else if (event.key === "<") {
      editor().prevTask();
    } else if (event.key === ">") {
      editor().nextTask();
    } else if (event.key === "Enter" && !event.target.closest("a, summary")) {
      event.stopImmediatePropagation();
      event.preventDefault();
      if (isWaiting()) return;
      if (openRows()) say("Choose an answer in every row first, or skip.");
      else submit();
    }
  }

  // A request is repeated until the server is back. Once access or the session has ended, a reload says so.
  const send = window.fetch;
  window.fetch = async (resource, options) => {
    for (;;) {
      const response = await send(resource, options).catch(() => null);
      options?.signal?.throwIfAborted();
      if (response && response.status < 502) {
        if (isCutOff) say("");
        isCutOff = false;
        if (!response.ok && /annotations/.test(resource)) say("Your last answer was not saved.");
        if ([401, 403].includes(response.status) && /next|annotations/.test(resource)) location.reload();
        return response;
      }
      isCutOff = true;
      say("Label Studio does not answer. Keep this page open: it carries on by itself.");
      await pause(LOOK_EVERY_MS);
    }
  };

  async function lookForQuestions() {
    if (!isBusy() && !document.hidden) {
      if (isWaiting()) {
        const response = await fetch(`/api/projects/${project}/next/`);
        const task = response.ok && (await response.json());
        if (!task) say(WAITING);
        if (task && (editor().noTask || task.id !== editor().task.id)) {
          say("");
          await stream().loadTask();
        }
      }
    }
    setTimeout(lookForQuestions, editor() && isWaiting() ? LOOK_EVERY_MS : 300);
  }

  addEventListener("keydown", onKey, true);
  addEventListener("click", (event) => event.target.closest(".lsf-bottombar") && !isCutOff && say(""), true);
  addEventListener("click", (event) => event.target.closest(".aw-row") && afterInput(), true);
  lookForQuestions();
})();
