import { fix, texts } from "./boundaries.js";
import { Outbox } from "./outbox.js";
import { lock, markShown } from "./page.js";

const $ = (id) => document.getElementById(id);
const page = { ...document.body.dataset, ...$("desk").dataset };
const revising = JSON.parse(page.revising);
const practice = JSON.parse(page.practice);
const isWorker = "worker" in page;
const buttons = [...document.querySelectorAll("button[name=choice]")];
const buttonFor = (choice) => buttons.find((button) => button.value === choice);
const title = (choice) => buttonFor(choice)?.dataset.title ?? choice;
const pressed = (id) => $(id)?.ariaPressed === "true";
const say = (text) => ($("prompt").textContent = text);

let current = null;
let upcoming = [];
let held = 0;
let reason = "Loading…";
let guidelines = +page.guidelines;
// What is being asked of the current pair: "sense", "second", "direction" or, after it, "feedback".
let step = "sense";
let draft = {};
let shownAt = 0;
const answered = [];
// When each pair was answered in any tab. A reply that was already on its way still offers it.
const answeredAt = new Map();

const outbox = new Outbox(page, {
  showing: () => (revising || step === "feedback" ? null : current?.key),
  onReply(reply, asked) {
    lock(false);
    const unsent = new Set(outbox.waiting.map(({ answer }) => answer.pair));
    $("saved").textContent = unsent.size ? "Saving…" : answered.length ? "Saved" : "";
    if ($("trouble").dataset.kind !== "refused") $("trouble").hidden = true;
    if (reply.notice) return trouble("refused", reply.notice), revising || offerNext(reply, unsent);
    if (revising) {
      if (answered.length && !unsent.size) location.assign($("history").href);
      return;
    }
    if (reply.answered && asked === current?.key && !unsent.has(asked)) current = null;
    offerNext(reply, unsent);
  },
  onTrouble(kind, message) {
    const n = outbox.waiting.length;
    const kept = n ? `${n} ${n > 1 ? "answers are" : "answer is"} kept in this browser. ` : "";
    $("saved").textContent = n ? "Not saved yet" : "";
    if (kind === "signed-out") lock(true);
    else if (kind === "invalid") trouble("refused", `An answer was refused: ${message}`);
    else trouble(kind, `${kind === "offline" ? "The server cannot be reached." : message} ${kept}Trying again…`);
  },
  onOtherTab(answer) {
    if (revising || answer.choice === "withdrawn") return;
    answeredAt.set(answer.pair, Date.now());
    upcoming = upcoming.filter(({ key }) => key !== answer.pair);
    if (answer.pair === current?.key && step !== "feedback") show(upcoming.shift());
  },
});

function offerNext(reply, unsent) {
  const isDone = (key) => unsent.has(key) || Date.now() - answeredAt.get(key) < 3000;
  upcoming = reply.pairs.filter(({ key }) => key !== current?.key && !isDone(key));
  reason = reply.reason ?? "Loading…";
  if (reply.guidelines !== guidelines && !isWorker) $("new-guidelines").hidden = false;
  guidelines = reply.guidelines;
  if (reply.finish && !unsent.size) return finish(reply.finish);
  if (!current) show(upcoming.shift());
  if (!current && reply.pairs.length) setTimeout(() => outbox.send(), 1000);
  // The server hands out a few at a time. While the store for an outage grows, ask again.
  else if (reply.pairs.length > held) setTimeout(() => outbox.send(), 100);
  held = reply.pairs.length;
}

function finish({ passed, code }) {
  $("work").hidden = true;
  $("finish").hidden = $(passed ? "passed" : "screened").hidden = false;
  $("code").textContent = code;
}

function trouble(kind, text) {
  Object.assign($("trouble"), { textContent: text, hidden: false }).dataset.kind = kind;
}

// `kept` is an earlier answer, whose comment and boundaries the person should not have to redo.
function show(pair = null, kept = pair?.earlier) {
  current = pair;
  draft = { bounds: kept?.bounds ?? null };
  shownAt = markShown();
  $("pair").hidden = !pair;
  $("empty").hidden = !!pair;
  $("empty").textContent = reason;
  $("comment").value = kept?.comment ?? "";
  $("comment-box").hidden = !$("comment").value;
  $("example").textContent = "";
  $("introduction").hidden = !(pair?.practice && practice?.done === 0);
  if ($("fixing")?.open) $("fixing").close();
  if ($("two")) $("two").ariaPressed = String(!!pair?.earlier?.second);
  ask("sense");
  if (!pair) return;
  $("pair").dataset.pair = pair.key;
  showText();
  if ($("pair").getBoundingClientRect().top < 0) $("desk").scrollIntoView();
}

function showText() {
  const shown = draft.bounds ? texts(current, draft.bounds) : current;
  for (const part of ["arg1", "arg2", "before", "after"]) $(part).textContent = shown[part];
  const round = isWorker ? "qualifying round" : "practice";
  $("hint").textContent = current.hint ?? "";
  $("hint-note").textContent = [
    !isWorker && (current.hint ? "hint" : "no hint for this pair"),
    shown.arg2First && (isWorker ? "the second part came first in the text" : "Arg2 came first in the text"),
    draft.bounds && "boundaries corrected",
    current.practice && practice && `${round}, ${practice.done + 1} of ${practice.pairs}`,
  ].filter(Boolean).join(" · ");
}

// Moves on to a step. While it has options of its own, the senses are out of reach.
function ask(next, options = []) {
  step = next;
  $("controls").inert = !current || current.final || ["direction", "feedback"].includes(step);
  const { choice, second } = step === "sense" ? (current?.earlier ?? {}) : draft;
  for (const button of buttons) {
    button.classList.toggle("chosen", !isWorker && [choice, second].includes(button.value));
  }
  if (step === "sense" && current?.earlier) {
    const final = "You have seen how it is answered, so that is final.";
    say(`You answered ${described(current.earlier)}. ${current.final ? final : ""}`);
    if (!current.final) options = [["enter", "Keep it, and save any comment or boundaries", keep]];
  }
  $("options").replaceChildren(
    ...options.map(([key, text, action]) => {
      const button = document.createElement("button");
      button.append(Object.assign(document.createElement("kbd"), { textContent: key }), ` ${text}`);
      button.dataset.key = key;
      button.addEventListener("click", action);
      return button;
    }),
  );
  if (options.length) $("options").scrollIntoView({ block: "nearest" });
}

function described({ choice, direction, second }) {
  return title(choice) + (direction ? ` (${direction})` : "") + (second ? ` + ${title(second)}` : "");
}

function keep() {
  const { choice, direction, second } = current.earlier;
  submit({ choice, direction, second });
}

function choose(button) {
  const { value: choice, dataset } = button;
  if (!dataset.directions) return submit({ choice, direction: dataset.direction || null }, dataset.title);
  if (step === "second") return askDirection(choice === draft.choice ? null : choice);
  draft.choice = choice;
  if (!pressed("two")) return askDirection(null);
  const earlier = current.earlier?.second;
  say(`${title(choice)}, and the second sense?`);
  ask("second", earlier && earlier !== choice ? [["enter", `Keep ${title(earlier)}`, () => askDirection(earlier)]] : []);
}

function askDirection(second) {
  draft.second = second;
  const earlier = current.earlier ?? {};
  const kept = earlier.choice === draft.choice ? earlier.direction : null;
  const directions = JSON.parse(buttonFor(draft.choice).dataset.directions);
  const answer = (direction) => submit({ choice: draft.choice, second: draft.second, direction });
  if (!(pressed("level3") || earlier.direction) || !directions.length) return answer(null);
  say(`Which way does ${title(draft.choice)} run?`);
  ask("direction", [
    ...directions.map(([name, word], i) => [`${i + 1}`, `${name} (${word})`, () => answer(name)]),
    ...(kept ? [["enter", `Keep ${kept}`, () => answer(kept)]] : []),
    [kept ? "0" : "enter", "Not sure", () => answer(null)],
  ]);
}

function send(pair, answer) {
  const { key, ticket, token = null } = pair;
  pair.token = outbox.add({ ...answer, pair: key, ticket, guidelines, replaces: token });
  answeredAt.set(pair.key, answer.choice === "withdrawn" ? 0 : Date.now());
  if ($("trouble").dataset.kind === "refused") $("trouble").hidden = true;
  $("saved").textContent = "Saving…";
}

function submit(said, name = described(said)) {
  const pair = current;
  const seconds = (performance.now() - shownAt) / 1000;
  const answer = { ...said, bounds: draft.bounds, comment: $("comment").value, seconds };
  send(pair, answer);
  answered.push({ pair, answer, name });
  count(pair, answer, +1);
  if (pair.solution) return giveFeedback(pair, answer);
  say(`Last answer: ${name}`);
  if (!revising) show(upcoming.shift());
}

function giveFeedback(pair, answer) {
  const isRight = answer.choice === pair.solution;
  practice.right += isRight;
  const definition = buttonFor(pair.solution)?.querySelector("small").textContent ?? "";
  const score = `${practice.right} of ${practice.done} right`;
  say(`${isRight ? "Right:" : "The corpus has"} ${title(pair.solution)}. ${definition} (${score})`);
  draft = { ...answer };
  markShown();
  const next = () => {
    if ($("comment").value !== answer.comment) send(pair, { ...answer, comment: $("comment").value });
    say(practice.done < practice.pairs ? "" : `Practice is over, with ${score}. Answers count from here on.`);
    show(upcoming.shift());
  };
  ask("feedback", [["enter", "Next", next]]);
}

function undo() {
  if (["second", "direction"].includes(step)) return say(""), ask("sense");
  if (revising || !answered.length) return say(`Nothing to undo here.${isWorker ? "" : " Older answers are under h."}`);
  if (answered.at(-1).pair.solution) return say("A practice answer cannot be taken back.");
  const { pair, answer, name } = answered.pop();
  send(pair, { choice: "withdrawn" });
  count(pair, answer, -1);
  if (current) upcoming.unshift(current);
  show(pair, answer);
  say(`Took back ${name}.`);
}

function count(pair, answer, change) {
  if (revising) return;
  if (pair.practice) practice.done += change;
  if (answer.choice === "skip" || (isWorker && pair.practice)) return;
  $("done").textContent = +$("done").textContent + change;
}

function fixBoundaries() {
  if (!current || current.final || step === "feedback") return;
  if (!current.passage) return say("This pair's boundaries cannot be moved. If they are wrong, press 0.");
  fix(current.passage, draft.bounds, (bounds) => ((draft.bounds = bounds), showText()));
}

// Context and direction are habits, so they last beyond the page.
function remember(id, initially) {
  const key = `${page.store}/habit/${page.user}/${id}`;
  const set = (on) => {
    $(id).ariaPressed = String(on);
    $("before").hidden = $("after").hidden = !pressed("context");
  };
  if (!$(id)) return;
  set(JSON.parse(localStorage.getItem(key)) ?? initially);
  $(id).addEventListener("click", () => (set(!pressed(id)), localStorage.setItem(key, pressed(id))));
}

for (const button of buttons) {
  const preview = (on) => {
    $("example").textContent = (on && button.dataset.example) || "";
    if (isWorker) $("hint").textContent = (on && button.dataset.connective) || "";
  };
  button.addEventListener("click", () => choose(button));
  for (const event of ["pointerenter", "focus"]) button.addEventListener(event, () => preview(true));
  button.addEventListener("pointerleave", () => preview(false));
}
remember("context", isWorker && matchMedia("(min-width: 60rem)").matches);
remember("level3", false);
$("two")?.addEventListener("click", () => {
  $("two").ariaPressed = String(!pressed("two"));
  if (!pressed("two") && ["second", "direction"].includes(step)) askDirection(null);
});
$("undo").addEventListener("click", undo);
$("fix")?.addEventListener("click", fixBoundaries);
$("note")?.addEventListener("click", () => {
  $("comment-box").hidden = false;
  $("comment").focus();
});
$("comment").addEventListener("keydown", (event) => {
  if (!["Enter", "Escape"].includes(event.key) || event.isComposing) return;
  $("comment").blur();
  if (event.key === "Enter" && revising && step === "sense" && !current.final) keep();
});
addEventListener("online", () => outbox.send());
addEventListener("pagehide", () => current && !revising && outbox.leave());
// Leases may have lapsed while the tab was out of sight, and an empty queue may have filled.
document.addEventListener("visibilitychange", () => document.hidden || revising || outbox.send());
setInterval(() => current || document.hidden || $("work").hidden || outbox.send(), 30000);

show(revising);
if (!revising || outbox.waiting.length) outbox.send();
