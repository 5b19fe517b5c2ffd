// Conveniences only: every page works without this file.
"use strict";

// The second half of a double click must not send a form again.
document.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest(".tt .tt-button")) event.preventDefault();
});

// A report describes the file and options that were sent, so it goes when they change.
let edits = 0;
document.addEventListener("input", ({ target }) => {
  const report = target.form?.querySelector("#report");
  if (!report) return;
  edits += 1;
  report.querySelector(".good")?.remove();
  if (target.type !== "file") return;
  report.replaceChildren();
  target.form.querySelectorAll("#kept, [name=kept]").forEach((kept) => kept.remove());
});

// Sends an upload without leaving the page, so that the file stays chosen.
document.addEventListener("submit", async (event) => {
  const { target: form, submitter: button } = event;
  const report = document.getElementById(button?.dataset.report);
  if (!report) return;
  event.preventDefault();
  button.disabled = true;
  try {
    const sent = edits;
    const body = new FormData(form);
    body.set(button.name, button.value);
    const response = await fetch(form.action, { method: "POST", body, redirect: "manual" });
    if (response.type === "opaqueredirect") return location.assign(location.pathname + location.search);
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    const answer = page.getElementById(report.id);
    if (sent !== edits) return;
    report.replaceChildren(...answer.childNodes);
    if ("asks" in answer.dataset) form.querySelector("details").open = true;
    report.scrollIntoView({ block: "nearest" });
  } catch {
    form.submit();
  } finally {
    button.disabled = false;
    button.focus({ preventScroll: true });
  }
});

// A card that has left out what is slow to work out, such as a ban's effects elsewhere, fetches that next.
async function complete(card) {
  card.ariaBusy = "true";
  try {
    const response = await fetch(card.dataset.complete);
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    card.replaceChildren(...page.getElementById(card.id).childNodes);
  } catch {
    // It stays as it is, with its button for the rest.
  } finally {
    card.ariaBusy = null;
  }
}
document.querySelectorAll(".tt [data-complete]").forEach(complete);
