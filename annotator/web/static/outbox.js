// Answers wait in the browser's storage until the server says that it has them, so that neither
// a dropped connection nor a closed tab loses one. Each has its own entry: tabs share the storage.
const RETRY_MS = 2000;

export class Outbox {
  #sending = false;
  #stamp = 0;

  constructor(page, { showing, onReply, onTrouble, onOtherTab }) {
    Object.assign(this, { page, showing, onReply, onTrouble, prefix: `${page.store}/${page.user}/` });
    addEventListener("storage", ({ key, newValue }) => {
      if (key?.startsWith(this.prefix) && newValue) onOtherTab(JSON.parse(newValue));
    });
  }

  get waiting() {
    return this.#entries(this.prefix);
  }

  add(answer) {
    const token = crypto.getRandomValues(new BigUint64Array(2)).join("-");
    this.#stamp = Math.max(this.#stamp + 1, Date.now());
    localStorage.setItem(`${this.prefix}${this.#stamp}/${token}`, JSON.stringify({ ...answer, token }));
    this.send();
    return token;
  }

  leave() {
    this.#post(this.page.leave, {}, { keepalive: true }).catch(() => {});
  }

  // Sends what is waiting, oldest first. With nothing waiting, it just asks for the next pairs.
  async send() {
    if (this.#sending) return;
    this.#sending = true;
    let refused;
    do {
      refused = false;
      const [entry] = this.waiting;
      const showing = entry ? null : this.showing();
      const next = `${this.page.next}?${new URLSearchParams({ showing: showing ?? "" })}`;
      try {
        const reply = await this.#post(entry ? this.page.save : next, entry?.answer);
        if (entry) localStorage.removeItem(entry.key);
        this.#revive(reply.pairs);
        this.onReply(reply, showing);
      } catch (error) {
        this.onTrouble(error.refusal ?? "offline", error.message);
        if (error.refusal === "invalid" && entry) {
          // It must not hold up the others. It is set aside, not deleted.
          localStorage.setItem(`refused/${entry.key}`, JSON.stringify(entry.answer));
          localStorage.removeItem(entry.key);
          refused = true;
          continue;
        }
        setTimeout(() => this.send(), RETRY_MS);
        break;
      }
    } while (refused || this.waiting.length);
    this.#sending = false;
  }

  #entries(prefix) {
    const keys = Object.keys(localStorage).filter((key) => key.startsWith(prefix));
    return keys.sort().map((key) => ({ key, answer: JSON.parse(localStorage.getItem(key)) }));
  }

  // A database from a backup refuses answers to pairs that were queued since. Each gets one more
  // try when its pair is handed out.
  #revive(pairs) {
    for (const { key, answer } of this.#entries(`refused/${this.prefix}`)) {
      if (key.endsWith("/again") || !pairs.some((pair) => pair.key === answer.pair)) continue;
      localStorage.setItem(`${key.slice("refused/".length)}/again`, JSON.stringify(answer));
      localStorage.removeItem(key);
    }
  }

  async #post(url, body, options = {}) {
    const response = await fetch(url, {
      method: "POST",
      headers: {
        "Content-Type": "application/json",
        "X-CSRFToken": this.page.csrf,
        "X-Annotator": this.page.user,
      },
      body: JSON.stringify(body ?? {}),
      signal: AbortSignal.timeout(15000),
      ...options,
    });
    const reply = await response.json();
    if (response.ok) return reply;
    const refusal = { 400: "signed-out", 401: "signed-out", 422: "invalid" }[response.status] ?? "failed";
    throw Object.assign(new Error(reply.error), { refusal });
  }
}
