// Sends an upload without leaving the page, so that the file stays chosen. The page works without this file.
"use strict";

(() => {
  const form = document.getElementById("upload");
  if (!form) return;
  const [report, matching, progress, failed] = ["report", "matching", "progress", "failed"].map((id) =>
    document.getElementById(id),
  );
  let matchedFile = form.dataset.kept;

  // A report describes the file and options that were sent, so it goes when they change.
  form.addEventListener("input", ({ target }) => {
    report.querySelectorAll(".good, #preview").forEach((part) => part.remove());
    if (target.name !== "file" && target.name !== "kind") return;
    report.replaceChildren();
    if (target.name === "file") form.querySelectorAll("#kept, [name=kept]").forEach((kept) => kept.remove());
    // A corrected copy of the file keeps what was matched.
    if (target.name === "kind" || target.files[0]?.name !== matchedFile) matching.replaceChildren();
  });

  // With no share, the server is at work, and only it knows how far it has come.
  function showProgress(text, share) {
    const bar = progress.querySelector("progress");
    if (share === undefined) bar.removeAttribute("value");
    else bar.value = share;
    progress.querySelector("span").textContent = text;
    progress.hidden = false;
  }

  // Unlike fetch, XMLHttpRequest tells how much of the file was sent.
  function send(body, working) {
    return new Promise((resolve) => {
      const request = new XMLHttpRequest();
      let clock;
      request.upload.onprogress = ({ loaded, total }) =>
        showProgress(`${progress.dataset.sending} ${Math.floor((100 * loaded) / total)}%`, loaded / total);
      request.upload.onload = () => {
        let seconds = 0;
        showProgress(working);
        clock = setInterval(() => showProgress(`${working} ${++seconds} s`), 1000);
      };
      request.onloadend = () => {
        clearInterval(clock);
        resolve(request);
      };
      request.open("POST", form.action);
      request.setRequestHeader("X-Requested-With", "XMLHttpRequest");
      request.responseType = "document";
      showProgress(progress.dataset.sending, 0);
      request.send(body);
    });
  }

  function showAnswer(page) {
    const [newReport, newMatching] = [report, matching].map(({ id }) => page.getElementById(id));
    report.replaceChildren(...newReport.childNodes);
    if ("asks" in newReport.dataset) document.getElementById("advanced").open = true;
    // If the file was not reached, what was matched still stands.
    if ("read" in newMatching.dataset) matching.replaceChildren(...newMatching.childNodes);
    matchedFile = form.elements.file.files[0]?.name ?? matchedFile;
    report.scrollIntoView({ block: "nearest" });
  }

  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const button = event.submitter;
    const body = new FormData(form);
    body.set(button.name, button.value);
    // The answer must be about what the form shows, so nothing can be changed meanwhile.
    const controls = [...form.elements].filter((control) => !control.disabled);
    controls.forEach((control) => (control.disabled = true));
    failed.hidden = true;
    report.replaceChildren();

    const request = await send(body, button.dataset.working);
    const next = request.getResponseHeader("X-Next-Page");
    if (next) return location.assign(next);
    progress.hidden = true;
    controls.forEach((control) => (control.disabled = false));
    button.focus({ preventScroll: true });
    if (request.status === 200 && request.response?.getElementById("report")) return showAnswer(request.response);
    // Nothing is sent again unasked: an import may have been kept though its answer was lost.
    failed.textContent = `${button.dataset.failed}${request.status >= 400 ? ` (HTTP ${request.status})` : ""}`;
    failed.hidden = false;
  });
})();
