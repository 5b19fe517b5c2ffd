// Conveniences only: every page works without this file.
"use strict";

document.addEventListener("keydown", (event) => {
  const typing = event.target.closest("input, textarea, select");
  if (typing || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  const control = document.querySelector(`.tt [aria-keyshortcuts="${CSS.escape(event.key.toLowerCase())}"]`);
  if (control) {
    event.preventDefault();
    control.click();
  }
});

// Checks an upload without leaving the page, so that the file is still chosen for the import.
document.addEventListener("submit", async (event) => {
  const { target: form, submitter: button } = event;
  const report = document.getElementById(button?.dataset.report);
  if (!report) return;
  event.preventDefault();
  button.disabled = true;
  try {
    const response = await fetch(form.action, { method: "POST", body: new FormData(form) });
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    report.replaceChildren(...page.getElementById(report.id).childNodes);
    report.scrollIntoView({ block: "nearest" });
  } catch {
    form.submit();
  } finally {
    button.disabled = false;
    button.focus({ preventScroll: true });
  }
});
