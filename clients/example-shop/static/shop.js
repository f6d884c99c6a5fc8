const widget = document.querySelector("vouch-recommendations");

widget.getToken = async () => {
  const answer = await fetch("/token", { method: "POST" });
  if (!answer.ok) throw new Error(`The shop gave no token (${answer.status}).`);
  return (await answer.json()).token;
};

document.querySelector("#filters").addEventListener("change", ({ target }) => {
  widget.setAttribute(target.name, target.value);
});

// The shop's own page passes the recommendation on, so that an install is credited to its list.
widget.addEventListener("vouch-open", (event) => {
  const { app, recommendation } = event.detail;
  event.preventDefault();
  location.assign(`/apps/${encodeURIComponent(app)}?recommendation=${recommendation}`);
});
