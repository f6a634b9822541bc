// What every page has: saving, the notice of a failed save, and shortcuts.
const $ = (selector, root = document) => root.querySelector(selector);
const $$ = (selector, root = document) => [...root.querySelectorAll(selector)];
const state = JSON.parse($("#state").textContent);

// This also takes the token out of the address bar and the history.
history.replaceState(null, "", state.address || location.pathname);

/** Resolves to the response, or to null when the site does not answer. */
function send(address, data) {
  return fetch(address, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify({ reviewer: state.reviewer, ...data }),
    signal: AbortSignal.timeout(30000),
  }).catch(() => null);
}

/** Says why `response` saved nothing, and offers whichever of `retry` and `discard` is given. */
async function report(response, actions = {}) {
  const fault = $("#fault");
  fault.hidden = Boolean(response?.ok);
  if (fault.hidden) return true;
  $("p span", fault).textContent = response ? (await response.text()) || response.statusText : "The site does not answer. Is judge review still running?";
  if (!response && actions.retry) $("p span", fault).append(" Your answers are kept, and will be saved when you start it again.");
  for (const name of ["retry", "discard"]) Object.assign($(`.${name}`, fault), { hidden: !actions[name], onclick: actions[name] });
  return false;
}

const post = async (address, data) => report(await send(address, data));

/** Calls `handle` for a plain key press that is not meant for a field or a focused control. */
function onShortcut(handle) {
  addEventListener("keydown", (event) => {
    const isForControl = event.target.closest(event.key === "Enter" ? "a, button, summary, input, textarea" : "input, textarea");
    // A key that is held down must not label a whole run of questions.
    if (isForControl || $("dialog[open]") || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
    if (handle(event.key.toLowerCase())) event.preventDefault();
  });
}

onShortcut((key) => {
  const control = $$("[data-key]").find((element) => element.dataset.key === key && element.offsetParent);
  control?.click();
  return control;
});

$("#sign-in")?.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (await post("/reviewer", { reviewer: event.target.elements.reviewer.value })) location.assign("/");
});

$("#adjudicate-only")?.addEventListener("click", async () => {
  if (await post("/adjudicator", {})) location.assign("/adjudication");
});

$("#lock")?.addEventListener("click", async () => {
  if (await post("/lock", {})) location.assign("/summary");
});

/** With no `why`, the disagreement is left as it is. */
async function dealWith(button, why) {
  const dimension = button.closest(".question").dataset.name;
  button.disabled = true;
  if (await post(state.address, { dimension, why })) {
    sessionStorage.setItem("question", dimension);
    location.reload();
  } else button.disabled = false;
}

for (const button of $$(".leave")) button.addEventListener("click", () => dealWith(button, null));
for (const form of $$(".new-anchor")) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    dealWith($("button", form), form.elements.why.value);
  });
}

