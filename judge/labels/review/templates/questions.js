// Answering. The next question opens at once, but the page is left only when every answer on it has been saved.

/** Seconds on this item, earlier visits included. It stands still while the tab is hidden. */
function stopwatch(before) {
  let since = document.hidden ? null : performance.now();
  const read = () => before + (since === null ? 0 : (performance.now() - since) / 1000);
  document.addEventListener("visibilitychange", () => {
    before = read();
    since = document.hidden ? null : performance.now();
  });
  return read;
}

class Questions {
  constructor(panel) {
    this.all = $$(".question", panel);
    this.picker = new Picker($("#content"));
    this.seconds = stopwatch(Number(panel.dataset.seconds));
    this.unsaved = [];
    // An item that is being looked over again stays put after a change.
    this.onward = this.open ? panel.dataset.onward : null;
    this.all.forEach((question) => this.wire(question));
    const remembered = this.all.find((question) => question.dataset.name === sessionStorage.getItem("question"));
    sessionStorage.removeItem("question");
    this.activate(remembered ?? this.open ?? this.all[0]);
    // A whole conversation is read from its start.
    if (!$("#content .turn-heading")) $$("#content .turn").at(-1).scrollIntoView({ block: "nearest" });
    onShortcut((key) => (key === "j" || key === "k") && this.step(key === "j" ? 1 : -1));
    addEventListener("beforeunload", (event) => this.unsaved.length && event.preventDefault());
  }

  get open() {
    return this.all.find((question) => !question.dataset.value);
  }

  wire(question) {
    $("h2 button", question).addEventListener("click", () => this.activate(question));
    for (const choice of $$(".choice", question)) choice.addEventListener("click", () => this.choose(choice));
    const form = $(".reason", question);
    form?.addEventListener("submit", (event) => this.submit(event));
    form?.addEventListener("reset", () => this.activate(question));
    form?.addEventListener("keydown", (event) => this.keyWhileCiting(event));
    form?.addEventListener("input", () => this.picker.draw());
  }

  activate(question) {
    this.active = question;
    this.choice = null;
    this.picker.stop();
    if (document.activeElement.closest(".body")) document.activeElement.blur();
    for (const form of $$(".reason")) form.hidden = true;
    for (const other of this.all) {
      other.classList.toggle("active", other === question);
      $("h2 button", other).setAttribute("aria-expanded", other === question);
    }
    const ignored = question.dataset.ignores.split(" ");
    for (const part of $$("[data-part]")) part.classList.toggle("ignored", part.dataset.part.split(" ").some((name) => ignored.includes(name)));
    this.draw();
    this.picker.showCited($$(".views blockquote, .given", question).map((reason) => reason.textContent).join("\n"));
    $(".ask", question).scrollIntoView({ block: "nearest" });
  }

  step(by) {
    this.activate(this.all[this.all.indexOf(this.active) + by] ?? this.active);
    return true;
  }

  draw() {
    const { value, reason } = this.active.dataset;
    for (const choice of $$(".choice", this.active)) choice.setAttribute("aria-pressed", choice.value === (this.choice?.value ?? value));
    const given = $(".given", this.active);
    if (given) given.textContent = this.choice ? "" : (reason ?? "");
  }

  choose(choice) {
    if (!choice.hasAttribute("data-needs-reason")) return this.answer(choice, "");
    const form = $(".reason", this.active);
    this.choice = choice;
    if (form.hidden) this.picker.start(form);
    form.hidden = false;
    this.draw();
    $("input", form).focus();
  }

  keyWhileCiting(event) {
    if (event.isComposing) return;
    if (event.key === "ArrowDown" || event.key === "ArrowUp") this.picker.move(event.key === "ArrowDown" ? 1 : -1);
    else if (event.key === "Enter" && event.shiftKey) this.picker.keep();
    else if (event.key === "Escape") event.currentTarget.reset();
    else return;
    event.preventDefault();
  }

  submit(event) {
    event.preventDefault();
    const note = $("input", event.target);
    const lines = [...this.picker.quotes, note.value.trim()].filter(Boolean);
    if (note.required ? !note.value.trim() : !lines.length) {
      note.setCustomValidity(note.required ? "Write your reason." : "Pick a passage with ↓, or say what is wrong.");
      return note.reportValidity();
    }
    note.value = "";
    this.answer(this.choice, lines.join("\n"));
  }

  answer(choice, reason) {
    const question = this.active;
    const value = Number(choice.value) || choice.value;
    Object.assign(question.dataset, { value, reason });
    const badge = Object.assign(document.createElement("span"), { textContent: choice.firstChild.textContent.trim() });
    badge.className = choice.className.replace("choice", "badge");
    $(".answer", question).replaceChildren(badge);
    question.classList.add("unsaved");
    this.unsaved.push({ question, data: { dimension: question.dataset.name, value, reason, seconds: this.seconds() } });
    const later = this.all.slice(this.all.indexOf(question) + 1);
    this.activate(later.find((other) => !other.dataset.value) ?? this.open ?? (this.onward ? question : (later[0] ?? question)));
    this.save();
  }

  async save() {
    if (this.isSaving) return;
    this.isSaving = true;
    while (this.unsaved.length) {
      const { question, data } = this.unsaved[0];
      const isReplaced = () => this.unsaved.slice(1).some((later) => later.question === question);
      if (!isReplaced() && !(await post(state.address, data, () => this.save()))) break;
      question.classList.toggle("unsaved", isReplaced());
      this.unsaved.shift();
    }
    this.isSaving = false;
    $("#status").textContent = this.unsaved.length ? "" : "Saved";
    if (!this.unsaved.length && !this.open && this.onward) this.leave();
  }

  leave() {
    // A key that is pressed once too often must not change the last answer.
    $("#questions").inert = true;
    $$("#questions [data-key]").forEach((control) => delete control.dataset.key);
    location.assign(this.onward);
  }
}

if ($("#questions")) new Questions($("#questions"));
