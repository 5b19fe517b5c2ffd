// The keys of both queues. It swaps pages in place, so that no key is lost or lands on the wrong one.
"use strict";

// How long 1 waits to become 10, or a rating of 7 to become 7.5.
const NEXT_DIGIT_MS = 1000;
let typed = "";
let timer;
// While a page is on its way: the id of what is being decided, and whether U was pressed meanwhile.
let sending = null;

// The part of the page with the messages and the content: in Django's admin, in Unfold and in Grappelli.
const MAIN = "main, #main:not(:has(main)), #grp-content";
const controls = () => [...document.querySelectorAll(".tt [data-key]")];

const exactScore = () => document.querySelector(".tt [name=rating]");
const isPoint = (key) => key === "." || key === ",";

function forget() {
  clearTimeout(timer);
  typed = "";
  controls().forEach((control) => control.classList.remove("pending"));
}

function press() {
  const control = controls().find(({ dataset }) => dataset.key === typed);
  forget();
  control?.click();
}

document.addEventListener("keydown", (event) => {
  const typing = event.target.closest("input:not([type=checkbox]), textarea, select");
  if (typing || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  const key = event.key.toLowerCase();
  if (sending) {
    sending.undo ||= key === "u";
    sending.point ||= isPoint(key);
    return;
  }
  if (typed && key === "enter") {
    event.preventDefault();
    return press();
  }
  if (key.length > 1 && !["escape", "backspace"].includes(key)) return;
  if (isPoint(key) && exactScore()) {
    // The rest is typed into the field, where only Enter sends it.
    event.preventDefault();
    exactScore().value = "";
    exactScore().focus();
    document.execCommand("insertText", false, `${typed}.`);
    return forget();
  }
  if (/[-\d]/.test(key)) document.querySelector(".tt [data-digits]")?.focus();
  // A key that completes nothing takes back what was typed, and does no more.
  const wanted = typed + key;
  const matches = controls().filter(({ dataset }) => dataset.key.startsWith(wanted));
  forget();
  if (!matches.length) return;
  event.preventDefault();
  typed = wanted;
  if (!(exactScore() && /[-\d]/.test(key)) && matches.every(({ dataset }) => dataset.key === typed)) return press();
  matches.find(({ dataset }) => dataset.key === typed)?.classList.add("pending");
  timer = setTimeout(press, NEXT_DIGIT_MS);
});

async function swap(address, body) {
  if (sending) return;
  forget();
  const subject = document.querySelector(".tt [data-subject]");
  const sent = (sending = { subject: subject && body?.get(subject.name) });
  const main = document.querySelector(MAIN);
  main.ariaBusy = "true";
  try {
    const response = await fetch(address, body && { method: "POST", body });
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    if (!response.ok) throw new Error(response.statusText);
    if (!page.querySelector(".tt-queue")) return location.assign(response.url);
    main.replaceChildren(...page.querySelector(MAIN).childNodes);
    history.replaceState(null, "", response.url);
    main.focus({ preventScroll: true });
    scrollTo(0, 0);
  } catch {
    // Sending it again is safe: if it did arrive, the page says so and changes nothing.
    const failure = document.getElementById("tt-unanswered");
    failure.hidden = false;
    return failure.scrollIntoView({ block: "nearest" });
  } finally {
    main.ariaBusy = sending = null;
  }
  // The decimals of a rating that was typed too slowly must not settle the next item.
  if (sent.point) exactScore()?.focus();
  const undo = document.querySelector(".tt [data-undoes]");
  if (sent.undo && undo?.dataset.undoes.split(" ").includes(sent.subject)) undo.click();
}

document.addEventListener("submit", (event) => {
  if (!event.target.closest(".tt")) return;
  event.preventDefault();
  swap(location.href, new FormData(event.target, event.submitter));
});

document.addEventListener("click", (event) => {
  const skip = event.target.closest(".tt a[data-key]");
  if (!skip || event.defaultPrevented) return;
  event.preventDefault();
  swap(skip.href);
});
