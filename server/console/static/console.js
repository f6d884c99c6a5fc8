// Pages work as plain forms. This makes them update in place, and draws their pictures.
import { draw } from "./pictures.js";

let newest = 0;

/** Replace these regions with those of the page at `url`. */
async function update(url, ids) {
  const turn = ++newest;
  const answer = await fetch(url, { headers: { Accept: "text/html" } });
  const page = new DOMParser().parseFromString(await answer.text(), "text/html");
  if (turn !== newest) return;
  if (!ids.every((id) => page.getElementById(id))) return location.assign(url);
  history.replaceState(null, "", url);
  for (const id of ids) {
    const [region, fresh] = [document, page].map((each) => each.getElementById(id));
    region.replaceChildren(...fresh.childNodes);
    if ("refresh" in fresh.dataset) region.dataset.refresh = fresh.dataset.refresh;
    else delete region.dataset.refresh;
    draw(region);
  }
}

for (const form of document.querySelectorAll("form[data-live]")) {
  let typing;
  const send = () => {
    clearTimeout(typing);
    const fields = [...new FormData(form)].filter(([, value]) => value);
    const url = `${location.pathname}?${new URLSearchParams(fields)}`;
    update(url, form.dataset.live.split(" ")).catch(() => location.assign(url));
  };
  form.addEventListener("submit", (event) => (event.preventDefault(), send()));
  form.addEventListener("input", ({ target }) => {
    clearTimeout(typing);
    if (target.matches("select")) send();
    else if (target.matches("[type=search]")) typing = setTimeout(send, 250);
  });
}

async function refresh() {
  const region = document.querySelector("[data-refresh]");
  if (!region) return;
  await new Promise((wake) => setTimeout(wake, 1000 * (region.dataset.refresh || 2)));
  // Not under somebody's hands. A server that is away is tried again next time.
  const inUse = region.contains(document.activeElement) || region.querySelector("details[open]");
  if (!document.hidden && !inUse) await update(location.href, [region.id]).catch(() => {});
  refresh();
}

addEventListener("submit", (event) => {
  const question = event.submitter?.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

for (const select of document.querySelectorAll("[data-fills]")) {
  const editor = document.getElementById(select.dataset.fills);
  // The last query outlives a session that ended, and a visit to another page.
  if ("draft" in editor.dataset) editor.value = sessionStorage.getItem("query") ?? editor.value;
  editor.form.addEventListener("submit", () => sessionStorage.setItem("query", editor.value));
  select.addEventListener("change", () => select.value && (editor.value = select.value));
  editor.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) editor.form.requestSubmit();
  });
}

// Reloading, or coming back to, the answer to a form must not post the form again.
history.replaceState(null, "", location.href);
draw(document);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => draw(document));
refresh();
