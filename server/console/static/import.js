// The import page. The file is sent again for each check, so the server never has to keep it.

const form = document.getElementById("upload");
const [chooser, preview, progress] = ["file", "preview", "progress"].map((id) => document.getElementById(id));
const mapping = new Map();
let file, sending, importing, replacing;

function report(text, done, total) {
  progress.hidden = !text;
  progress.querySelector("span").textContent = text;
  const bar = progress.querySelector("progress");
  if (total) Object.assign(bar, { max: total, value: done });
  else bar.removeAttribute("value");
}

function fail(text) {
  const notice = Object.assign(document.createElement("p"), { className: "notice fault", role: "alert" });
  notice.textContent = text;
  preview.replaceChildren(notice);
}

/** Send the file to be checked or, with the button that was pressed, to be imported. */
function send(button) {
  if (!file || importing) return;
  sending?.abort();
  const query = new URLSearchParams([...new FormData(form, button)].filter(([, value]) => value));
  query.set("name", file.name);
  query.set("dry_run", !button);
  for (const [column, meaning] of mapping) query.append("map", `${column}=${meaning}`);

  const request = (sending = new XMLHttpRequest());
  request.open("POST", `${form.getAttribute("action")}?${query}`);
  request.setRequestHeader("X-CSRF-Token", form.dataset.csrf);
  request.setRequestHeader("Content-Type", "application/octet-stream");
  request.upload.onprogress = ({ loaded, total }) => report("Sending", loaded, total);
  request.upload.onload = () => (report("Checking"), button && watch());
  request.onload = () => show(request, button);
  request.onerror = () => fail("The file could not be sent. If it has changed, choose it again.");
  request.onloadend = () => {
    if (sending !== request) return;
    importing = false;
    report("");
    preview.querySelector("[tabindex='-1']")?.focus();
  };
  importing = Boolean(button);
  // What is shown no longer matches the choices, so it must not be imported.
  preview.querySelector("button")?.setAttribute("disabled", "");
  report("Sending");
  request.send(file);
}

function show(request, button) {
  if (request.status === 401) return fail("Your session has ended. Reload the page to log in again.");
  if (request.status !== 200) {
    const isProblem = request.getResponseHeader("Content-Type")?.includes("json");
    return fail(isProblem ? JSON.parse(request.response).detail : `The server answered ${request.status}.`);
  }
  const { id, type, value } = document.activeElement;
  // Removing a field that is being typed in would send the file once more.
  replacing = true;
  preview.innerHTML = request.response;
  replacing = false;
  const focused = id && document.getElementById(id);
  if (focused) focused.focus();
  if (focused && type === "text" && focused.value !== value) {
    focused.value = value;
    focused.addEventListener("blur", () => send(), { once: true });
    preview.querySelector("button")?.setAttribute("disabled", "");
  }
  if (button && preview.querySelector(".notice.done")) file = null;
}

async function watch() {
  while (importing) {
    const { done, total } = await fetch(form.dataset.progress).then((answer) => answer.json(), () => ({}));
    if (importing && total) report("Importing", done, total);
    await new Promise((wake) => setTimeout(wake, 300));
  }
}

function take(chosen) {
  if (!chosen || importing) return;
  file = chosen;
  mapping.clear();
  // What was chosen for the last file says nothing about this one.
  if (preview.hasChildNodes()) {
    for (const name of ["table", "date_order", "decimal"]) form.elements[name].value = "";
    form.elements.encoding.value = form.elements.encoding.defaultValue;
  }
  preview.replaceChildren();
  send();
}

form.addEventListener("change", ({ target }) => {
  if (target === chooser) return take(chooser.files[0]);
  if (target.name === "replace" || replacing) return;
  if (["table", "sheet"].includes(target.name)) mapping.clear();
  if ("column" in target.dataset) {
    for (const [column, meaning] of mapping) if (meaning === target.value) mapping.delete(column);
    mapping.set(target.dataset.column, target.value);
  }
  send();
});
form.addEventListener("submit", (event) => {
  event.preventDefault();
  send(event.submitter);
});
// Enter in a text field would press Import.
form.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.target.type !== "text") return;
  event.preventDefault();
  // Leaving the field fires its change now, and not under a later click.
  event.target.blur();
  event.target.focus();
});
// So that the same file, once corrected, can be chosen again.
chooser.addEventListener("click", () => (chooser.value = ""));
addEventListener("dragover", (event) => event.preventDefault());
addEventListener("drop", (event) => {
  event.preventDefault();
  const { files } = event.dataTransfer;
  if (files.length > 1) return fail("Drop one file at a time.");
  chooser.files = files;
  take(files[0]);
});
