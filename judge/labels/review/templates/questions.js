// Answering. The next question opens at once, but the page is left only when every answer on it has been saved.
const DOUBLE_TAP_MS = 400;
const RETRY_MS = 2000;
const LEAST_READING_SECONDS = 2;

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

/** A second tap would answer a question that nobody has read, on this page or the next. */
function isDoubleTap(value, isPointer) {
  const last = JSON.parse(sessionStorage.getItem("tap")) ?? {};
  // Once a key has been ignored, those right after it are meant for other questions than they would reach.
  const isIgnored = Math.abs(Date.now() - last.at) < DOUBLE_TAP_MS && (isPointer || last.value === value || last.isIgnored);
  sessionStorage.setItem("tap", JSON.stringify({ at: Date.now(), value, isIgnored }));
  if (isIgnored) say("That was too quick, so it was ignored.", "warn");
  return isIgnored;
}

function say(text, tone = "good") {
  Object.assign($("#status"), { textContent: text, className: tone });
}

const choiceOf = (question, value) => $$(".choice", question).find((choice) => choice.value === String(value));
const nameOf = (value) => String(value).replace(/^./, (letter) => letter.toUpperCase());

function badge(question, value) {
  const className = choiceOf(question, value)?.className.replace("choice", "badge") ?? "badge plain";
  return Object.assign(document.createElement("span"), { className, textContent: value === undefined ? "No label" : nameOf(value) });
}

/** Resolves to whether `mine` should replace `saved`. */
function askWhich(question, saved, mine) {
  const dialog = $("#conflict");
  $("h2", dialog).textContent = `${$("h2 button", question).firstChild.textContent} has another answer now`;
  for (const [side, who, { value, reason }] of [[".saved", saved.rater ? `Saved by ${saved.rater}` : "Saved", saved], [".yours", "Yours, on this page", mine]]) {
    $(`${side} bdi`, dialog).textContent = who;
    $(`${side} p > span`, dialog).replaceWith(badge(question, value));
    $(`${side} blockquote`, dialog).textContent = reason ?? "";
  }
  for (const button of $$("button", dialog)) button.onclick = () => dialog.close(button.value);
  dialog.returnValue = "keep";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue === "replace")));
}

class Questions {
  constructor(panel) {
    this.all = $$(".question", panel);
    this.picker = new Picker($("#content"), () => this.keepDraft());
    this.seconds = stopwatch(Number(panel.dataset.seconds));
    this.answers = new Kept("answer");
    this.drafts = new Kept("draft");
    this.unsaved = [];
    // An item that is being looked over again stays put after a change.
    this.onward = this.open ? panel.dataset.onward : null;
    for (const question of this.all) {
      this.wire(question);
      const left = this.answers.get(question.dataset.name);
      if (left) this.enqueue(question, left);
    }
    const remembered = this.all.find((question) => question.dataset.name === sessionStorage.getItem("question"));
    sessionStorage.removeItem("question");
    this.activate(remembered ?? this.halfWritten ?? this.open ?? this.all[0], false);
    this.showCustomer();
    this.watchReading();
    onShortcut((key) => (key === "j" || key === "k") && this.step(key === "j" ? 1 : -1));
    addEventListener("beforeunload", (event) => this.unsaved.length && event.preventDefault());
    addEventListener("click", (event) => event.target.closest("a[href]") && this.holdsBack() && event.preventDefault());
    if (this.unsaved.length) this.save();
  }

  get unanswered() {
    return this.all.filter(({ dataset }) => !dataset.value && !("closed" in dataset));
  }

  get open() {
    return this.unanswered[0];
  }

  get halfWritten() {
    return this.all.find((question) => this.draftOf(question));
  }

  /** A score can't be guessed from "pass", so scales are left to be answered. */
  get passable() {
    return this.unanswered.filter((question) => choiceOf(question, "pass") && !this.draftOf(question));
  }

  draftOf(question) {
    const draft = this.drafts.get(question.dataset.name);
    return draft && choiceOf(question, draft.value) ? draft : null;
  }

  wire(question) {
    $("h2 button", question).addEventListener("click", () => this.activate(question));
    for (const choice of $$(".choice", question)) choice.addEventListener("click", (event) => isDoubleTap(choice.value, event.detail > 0) || this.choose(choice));
    const form = $(".reason", question);
    form?.addEventListener("submit", (event) => this.submit(event));
    form?.addEventListener("reset", () => {
      this.drafts.delete(question.dataset.name);
      say("");
      this.activate(question);
    });
    form?.addEventListener("keydown", (event) => this.keyWhileCiting(event));
    form?.addEventListener("input", () => this.picker.draw());
  }

  /** A whole conversation is read from its start, and a reply from the message that it answers. */
  showCustomer() {
    const message = $("#content .turn.user:not(.earlier)");
    if (!$("#content .turn-heading") && message?.getBoundingClientRect().top > innerHeight / 2) message.scrollIntoView();
  }

  /** The item counts as read once the conversation's end has been on screen, and a moment has passed. */
  watchReading() {
    const button = $("#pass-rest button");
    if (!button) return;
    const end = $("#content .chat").appendChild(Object.assign(document.createElement("i"), { className: "end" }));
    let hasSeenEnd = false;
    new IntersectionObserver((entries) => (hasSeenEnd ||= entries.some((entry) => entry.isIntersecting))).observe(end);
    const timer = setInterval(() => {
      if (!hasSeenEnd || this.seconds() < LEAST_READING_SECONDS) return;
      clearInterval(timer);
      this.isRead = true;
      this.draw();
    }, 200);
    button.addEventListener("click", (event) => {
      if (!this.isRead) return say("Read to the end first.", "warn");
      if (isDoubleTap("rest", event.detail > 0)) return;
      for (const question of this.passable) this.answer(question, "pass", "");
      this.goOn();
    });
  }

  activate(question, scrolls = true) {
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
    const draft = this.draftOf(question);
    if (draft) this.write(choiceOf(question, draft.value), draft, scrolls);
    else if (scrolls) $(".ask", question).scrollIntoView({ block: "nearest" });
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
    for (const question of this.all) {
      question.classList.toggle("drafted", Boolean(this.draftOf(question)));
      question.classList.toggle("passable", this.passable.includes(question));
    }
    const rest = $("#pass-rest");
    if (!rest) return;
    const count = this.passable.length;
    rest.hidden = !count;
    $("button span", rest).textContent = count === this.all.length ? `Pass all ${count}` : `Pass the remaining ${count}`;
    $("button", rest).ariaDisabled = !this.isRead;
    $(".note", rest).hidden = this.isRead;
  }

  /** An answer of the same kind as the saved one starts from its reason, so that choosing it again loses nothing. */
  choose(choice) {
    const question = this.active;
    const reason = choiceOf(question, question.dataset.value)?.className === choice.className ? question.dataset.reason : "";
    if (choice.hasAttribute("data-needs-reason")) return this.write(choice, this.draftOf(question) ?? partsOf(reason));
    this.answer(question, choice.value, reason);
    this.goOn();
  }

  write(choice, { quotes, note }, scrolls = true) {
    const form = $(".reason", this.active);
    this.choice = choice;
    form.hidden = false;
    $("input", form).value = note;
    this.picker.start(form, quotes);
    this.draw();
    $("input", form).focus({ preventScroll: !scrolls });
  }

  keepDraft() {
    const { name, value, reason } = this.active.dataset;
    const draft = { value: this.choice.value, quotes: this.picker.quotes, note: $(".reason input", this.active).value };
    const isAsSaved = JSON.stringify(draft) === JSON.stringify({ value, ...partsOf(reason) });
    if (isAsSaved) this.drafts.delete(name);
    else this.drafts.set(name, draft);
  }

  /** Stays on a half-written answer until it is saved or cancelled. */
  holdsBack() {
    const question = this.halfWritten;
    if (!question) return false;
    this.activate(question);
    say("Save or cancel this answer first.", "warn");
    return true;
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
    // A second tap on Save would land on the next question's buttons.
    sessionStorage.setItem("tap", JSON.stringify({ at: Date.now() }));
    this.answer(this.active, this.choice.value, lines.join("\n"));
    this.goOn();
  }

  answer(question, value, reason) {
    const { name: dimension, version } = question.dataset;
    // An answer that still waits knows which label its author saw.
    const seen = this.unsaved.find((one) => one.question === question)?.data.seen ?? version;
    const data = { dimension, value: Number(value) || value, reason, seconds: this.seconds(), seen };
    this.answers.set(dimension, data);
    this.drafts.delete(dimension);
    this.enqueue(question, data);
  }

  enqueue(question, data) {
    this.show(question, { ...data, rater: state.reviewer });
    question.classList.add("unsaved");
    this.unsaved.push({ question, data });
  }

  show(question, { value, reason, rater }) {
    Object.assign(question.dataset, { value: value ?? "", reason: reason ?? "" });
    $(".answer", question).replaceChildren(value ? badge(question, value) : "");
    const author = $(".author", question);
    if (!author) return;
    author.hidden = !value;
    $("bdi", author).textContent = rater ?? "";
  }

  goOn() {
    const later = this.all.slice(this.all.indexOf(this.active) + 1);
    this.activate(later.find((other) => this.unanswered.includes(other)) ?? this.open ?? (this.onward ? this.active : (later[0] ?? this.active)));
    say("");
    this.save();
  }

  async save() {
    if (this.isSaving) return;
    this.isSaving = true;
    clearTimeout(this.retry);
    this.hasGivenWay = false;
    while (this.unsaved.length && (await this.saveFirst()));
    this.isSaving = false;
    if (this.unsaved.length) return;
    if (this.hasGivenWay) return say("The saved answer was kept.", "warn");
    if (!$("#status").textContent) say("Saved");
    if (!this.open && this.onward && !this.holdsBack()) this.leave();
  }

  /** Resolves to whether to carry on. */
  async saveFirst() {
    const { question, data } = this.unsaved[0];
    const later = () => this.unsaved.slice(1).filter((one) => one.question === question);
    if (!later().length) {
      const response = await send(state.address, data);
      if (response?.status === 409) {
        const saved = await response.json();
        $("#fault").hidden = true;
        if (later().length) return Boolean(this.unsaved.shift());
        question.dataset.version = data.seen = saved.version;
        if (await askWhich(question, saved, data)) return true;
        this.show(question, saved);
        this.hasGivenWay = true;
        this.activate(question);
      } else if (await report(response, { retry: () => this.save(), discard: response && (() => this.discard()) })) {
        question.dataset.version = JSON.parse(response.headers.get("ETag"));
      } else {
        if (!response) this.retry = setTimeout(() => this.save(), RETRY_MS);
        return false;
      }
      this.answers.settle(data);
      for (const one of later()) this.answers.set(data.dimension, Object.assign(one.data, { seen: question.dataset.version }));
    }
    question.classList.toggle("unsaved", later().length > 0);
    return Boolean(this.unsaved.shift());
  }

  /** Drops the answer that was refused. The others are sent again after the reload. */
  discard() {
    this.answers.delete(this.unsaved[0].data.dimension);
    this.unsaved = [];
    location.reload();
  }

  leave() {
    // A key that is pressed once too often must not change the last answer.
    $("#questions").inert = true;
    $$("#questions [data-key]").forEach((control) => delete control.dataset.key);
    location.assign(this.onward);
  }
}

if ($("#questions")) new Questions($("#questions"));
