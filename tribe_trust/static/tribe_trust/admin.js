// Conveniences only: every page works without this file.
"use strict";

// The second half of a double click must not send a form again.
document.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest(".tt .tt-button")) event.preventDefault();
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
