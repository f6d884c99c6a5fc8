// The page of habits works as plain forms. This posts them in place, and aligns the week's days.
const REM_AN_HOUR = 0.8;

let queue = Promise.resolve(); // one at a time, so that answers come in order

/** Give the days common rows, each as tall as its hours, or as its text needs. */
function align() {
  const week = document.querySelector(".week");
  if (!week?.querySelector("[data-start] + [data-start]")) return;
  const stretches = [...week.querySelectorAll("[data-start]")];
  const bounds = [...new Set(stretches.flatMap(({ dataset }) => [dataset.start, dataset.end]))].sort();
  const hours = bounds.map((clock) => clock.slice(0, 2) * 1 + clock.slice(3) / 60);
  const rows = hours.slice(1).map((end, at) => `minmax(${(end - hours[at]) * REM_AN_HOUR}rem, auto)`);
  week.style.gridTemplateRows = `auto ${rows.join(" ")}`;
  for (const { dataset, style } of stretches) {
    style.gridRow = `${bounds.indexOf(dataset.start) + 1} / ${bounds.indexOf(dataset.end) + 1}`;
  }
  week.classList.add("aligned");
}

/** A form's fields, and what is typed in those others that its answer would replace. */
function fields(form, submitter) {
  const body = new URLSearchParams(new FormData(form, submitter));
  for (const { name, value } of document.querySelectorAll("[data-asks] [name], [name=new]")) {
    if (!body.has(name)) body.set(name, value);
  }
  return body;
}

async function replace(url, body, ids) {
  const answer = await fetch(url, { method: "POST", body, headers: { Accept: "text/html" } });
  const page = new DOMParser().parseFromString(await answer.text(), "text/html");
  if (!page.getElementById("rules")) throw new Error("This is another page.");
  for (const id of ids) {
    document.getElementById(id)?.replaceChildren(...(page.getElementById(id)?.childNodes ?? []));
  }
  align();
  if (body.has("do")) document.querySelector("[aria-invalid], #notice")?.focus();
}

addEventListener("submit", (event) => {
  const { target: form, submitter } = event;
  if (event.defaultPrevented || !form.dataset.regions) return;
  event.preventDefault();
  const [body, ids] = [fields(form, submitter), form.dataset.regions.split(" ")];
  if (body.has("do")) submitter.disabled = true;
  queue = queue.then(() => replace(form.action, body, ids)).catch(() => {
    // The browser then shows what is wrong, such as a session that has ended.
    delete form.dataset.regions;
    if (submitter) submitter.disabled = false;
    form.requestSubmit(submitter);
  });
});

addEventListener("change", ({ target }) => {
  if (target.form?.matches("[data-asks]:valid")) target.form.requestSubmit();
});

addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.isComposing || !event.target.matches("#rules textarea")) return;
  event.preventDefault(); // a rule is one line
  event.target.form.querySelector("button").click();
});

align();
