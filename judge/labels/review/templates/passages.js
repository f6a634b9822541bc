// Citing evidence: the conversation and documents are cut into passages, to be picked by key, click or selection.
const LONGEST_QUOTE = 600;

function cutIntoSentences(paragraph) {
  const sentences = new Intl.Segmenter(undefined, { granularity: "sentence" }).segment(paragraph.textContent);
  const pieces = [...sentences].flatMap(({ segment }) => {
    const text = segment.trimEnd();
    if (!text) return [segment];
    const passage = Object.assign(document.createElement("span"), { className: "passage", textContent: text });
    return [passage, segment.slice(text.length)];
  });
  paragraph.replaceChildren(...pieces);
}

function sourceOf(element) {
  const summary = element.closest(".document")?.querySelector("summary");
  if (element.closest(".policy")) return "Policy";
  if (summary) return `Document ${summary.textContent}`;
  if (element.closest(".reference")) return "Reference";
  if (element.closest(".card")) return "Card";
  const turn = element.closest(".turn");
  if (!turn) return "Text";
  const heading = $$(".turn-heading", turn.parentElement).findLast((one) => one.compareDocumentPosition(turn) & Node.DOCUMENT_POSITION_FOLLOWING);
  if (heading) return `${$("b", heading).textContent}, ${turn.matches(".assistant") ? "agent" : "customer"}`;
  return turn.matches(".assistant:not(.earlier)") ? "Reply" : $("b", turn).textContent;
}

function quote(element, text) {
  const line = text.trim().replace(/\s+/g, " ");
  const letters = [...line];
  return `${sourceOf(element)}: “${letters.length > LONGEST_QUOTE ? letters.slice(0, LONGEST_QUOTE).join("") + "…" : line}”`;
}

/** A saved reason, as the quotes and the note that it was written from. */
function partsOf(reason = "") {
  const lines = reason.split(/\r?\n/).filter(Boolean);
  const quotes = lines.filter((line) => /^.+: “.*”$/.test(line));
  return { quotes, note: lines.filter((line) => !quotes.includes(line)).join(" ") };
}

class Picker {
  constructor(content, onChange) {
    this.onChange = onChange;
    $$(".turn > p:not(.absent), .document > p, .reference", content).forEach(cutIntoSentences);
    $$(".card, .event", content).forEach((element) => element.classList.add("passage"));
    // The results of a whole conversation would bury its messages, so they stay folded.
    if (!$(".turn-heading", content)) $$(".turn:not(.earlier) details.event", content).forEach((action) => (action.open = true));
    this.content = content;
    this.passages = $$(".passage", content);
    this.stop();
    content.addEventListener("click", (event) => this.form && this.pickWithPointer(event));
  }

  /** `quotes` were picked before. One that is not a whole passage stands for itself. */
  start(form, quotes) {
    this.stop();
    this.form = form;
    for (const text of quotes) this.kept.set(this.passages.find((one) => quote(one, one.innerText) === text) ?? text, text);
    this.content.classList.add("picking");
    this.draw();
  }

  stop() {
    this.form = this.cursor = this.last = null;
    this.kept = new Map();
    this.content.classList.remove("picking");
    this.draw();
  }

  get quotes() {
    const moving = this.cursor && !this.kept.has(this.cursor) ? [quote(this.cursor, this.cursor.innerText)] : [];
    return [...this.kept.values(), ...moving];
  }

  /** The first step lands on the reply, since that is most often what is cited. */
  move(step) {
    const visible = this.passages.filter((passage) => !passage.parentElement.closest("details:not([open])"));
    const from = visible.indexOf(this.last);
    const reply = visible.indexOf($(".assistant:not(.earlier) > p > .passage", this.content) ?? $(".assistant:not(.earlier) .passage", this.content));
    this.cursor = this.last = visible.at(from < 0 ? Math.max(reply, 0) : (from + step) % visible.length);
    this.cursor?.scrollIntoView({ block: "nearest" });
    this.draw();
  }

  keep() {
    if (this.cursor) this.kept.set(this.cursor, quote(this.cursor, this.cursor.innerText));
    this.move(1);
  }

  pickWithPointer(event) {
    const selection = getSelection();
    const passage = event.target.closest(".passage");
    if (selection.toString().trim()) {
      const text = quote(selection.anchorNode.parentElement, selection.toString());
      this.kept.set(text, text);
    } else if (passage) {
      event.preventDefault();
      if (passage.matches("details")) passage.open = true;
      const wasPicked = this.kept.delete(passage) || passage === this.cursor;
      if (!wasPicked) this.kept.set(passage, quote(passage, passage.innerText));
      if (passage === this.cursor) this.cursor = null;
      this.last = passage;
    }
    $("input", this.form).focus({ preventScroll: true });
    this.draw();
  }

  /** Marks the passages that a saved reason quotes. */
  showCited(reasons) {
    for (const passage of this.passages) passage.classList.toggle("cited", reasons.includes(quote(passage, passage.innerText)));
  }

  draw() {
    for (const passage of this.passages) passage.classList.toggle("picked", passage === this.cursor || this.kept.has(passage));
    if (!this.form) return;
    $(".quotes", this.form).replaceChildren(...this.quotes.map((text) => this.line(text)));
    $("input", this.form).setCustomValidity("");
    this.onChange();
  }

  line(text) {
    const line = Object.assign(document.createElement("li"), { textContent: text, dir: "auto" });
    const remove = line.appendChild(Object.assign(document.createElement("button"), { type: "button", ariaLabel: "Remove this passage" }));
    remove.addEventListener("click", () => {
      for (const [key, kept] of this.kept) if (kept === text) this.kept.delete(key);
      if (this.cursor && quote(this.cursor, this.cursor.innerText) === text) this.cursor = null;
      $("input", this.form).focus({ preventScroll: true });
      this.draw();
    });
    return line;
  }
}
