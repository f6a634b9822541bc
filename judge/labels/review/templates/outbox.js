// What the site does not have yet is kept in the browser, so that it outlasts a reload and a restart.

/** Values by question, for one reviewer on one page. `kind` is "answer" or "draft". */
class Kept {
  constructor(kind, address = state.address) {
    this.prefix = [kind, state.rater, address];
  }

  key(name) {
    return JSON.stringify([...this.prefix, name]);
  }

  get(name) {
    return JSON.parse(localStorage.getItem(this.key(name)));
  }

  set(name, value) {
    localStorage.setItem(this.key(name), JSON.stringify(value));
  }

  delete(name) {
    localStorage.removeItem(this.key(name));
  }

  /** Unless another tab has put a later answer in its place. */
  settle(answer) {
    const { value, reason } = this.get(answer.dimension) ?? {};
    if (value === answer.value && reason === answer.reason) this.delete(answer.dimension);
  }
}

/** Sends the answers that were left on other pages. One that needs a decision is linked to. */
async function sendLeftovers() {
  for (const key of Object.keys(localStorage).filter((key) => key.startsWith('["answer",'))) {
    const [, rater, address, name] = JSON.parse(key);
    const kept = new Kept("answer", address);
    const answer = rater === state.rater && address !== state.address && kept.get(name);
    const response = answer && (await send(address, answer));
    if (response?.ok) kept.settle(answer);
    // An item that is not in this review may be in a later one.
    else if (response && response.status !== 404) {
      $("#elsewhere a").href = address;
      $("#elsewhere").hidden = false;
    }
  }
}

if (state.reviewer) sendLeftovers();

