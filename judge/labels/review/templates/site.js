// What every page has: saving, the notice of a failed save, and shortcuts.
const $ = (selector, root = document) => root.querySelector(selector);
const $$ = (selector, root = document) => [...root.querySelectorAll(selector)];
const state = JSON.parse($("#state").textContent);

// This also takes the token out of the address bar and the history.
history.replaceState(null, "", state.address || location.pathname);

/** Resolves to whether it was saved. If not, the page says why, and offers `retry`. */
async function post(address, data, retry) {
  let problem;
  try {
    const response = await fetch(address, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify({ reviewer: state.reviewer, ...data }),
      signal: AbortSignal.timeout(30000),
    });
    problem = response.ok ? "" : (await response.text()) || response.statusText;
  } catch {
    problem = "The site does not answer. Is judge review still running?";
  }
  const fault = $("#fault");
  fault.hidden = !problem;
  $("p span", fault).textContent = problem;
  $("button", fault).hidden = !retry;
  $("button", fault).onclick = retry;
  return !problem;
}

/** Calls `handle` for a plain key press that is not meant for a field or a focused control. */
function onShortcut(handle) {
  addEventListener("keydown", (event) => {
    const isForControl = event.target.closest(event.key === "Enter" ? "a, button, summary, input, textarea" : "input, textarea");
    // A key that is held down must not label a whole run of questions.
    if (isForControl || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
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

for (const form of $$(".new-anchor")) {
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const button = $("button", form);
    const dimension = form.closest(".question").dataset.name;
    button.disabled = true;
    if (await post(state.address, { dimension, why: form.elements.why.value })) {
      sessionStorage.setItem("question", dimension);
      location.reload();
    } else button.disabled = false;
  });
}
