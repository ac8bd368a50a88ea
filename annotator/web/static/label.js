import "./keys.js";
import { Outbox } from "./outbox.js";

// Nobody reads a pair this fast: such a press is the second half of a double click.
const DOUBLE_PRESS_MS = 250;

const $ = (id) => document.getElementById(id);
const page = $("desk").dataset;
const revising = JSON.parse(page.revising);
const buttons = [...document.querySelectorAll("button[name=choice]")];
const buttonFor = (choice) => buttons.find((button) => button.value === choice);
const title = (choice) => buttonFor(choice)?.dataset.title ?? choice;
const pressed = (id) => $(id).ariaPressed === "true";

let current = null;
let upcoming = [];
let reason = "Loading…";
let draft = {};
let shownAt = 0;
const answered = [];

const outbox = new Outbox(page, {
  onReply(reply) {
    const unsent = new Set(outbox.waiting.map(({ answer }) => answer.pair));
    $("saved").textContent = unsent.size ? "Saving…" : answered.length ? "Saved" : "";
    if ($("trouble").dataset.kind !== "invalid") $("trouble").hidden = true;
    if (revising) {
      if (answered.length && !unsent.size) location.assign($("history").href);
      return;
    }
    upcoming = reply.pairs.filter(({ key }) => key !== current?.key && !unsent.has(key));
    reason = reply.reason ?? "Loading…";
    if (!current) show(upcoming.shift());
  },
  onTrouble(kind, message) {
    const n = outbox.waiting.length;
    const kept = n ? `${n} ${n > 1 ? "answers are" : "answer is"} kept in this browser. ` : "";
    $("trouble").textContent = {
      offline: `The server cannot be reached. ${kept}Trying again…`,
      "signed-out": `You are signed out. ${kept}Reload the page and sign in again.`,
      invalid: `An answer was refused: ${message}`,
    }[kind];
    $("trouble").dataset.kind = kind;
    $("trouble").hidden = false;
    $("saved").textContent = n ? "Not saved yet" : "";
  },
});

function show(pair = null) {
  current = pair;
  draft = {};
  shownAt = performance.now();
  $("pair").hidden = !pair;
  $("empty").hidden = !!pair;
  $("empty").textContent = reason;
  $("comment").value = pair?.earlier?.comment ?? "";
  $("comment-box").hidden = !$("comment").value;
  $("two").ariaPressed = "false";
  $("example").textContent = "";
  for (const button of buttons) button.classList.remove("chosen");
  offer([]);
  $("controls").inert = !pair;
  if (!pair) return;
  $("pair").dataset.pair = pair.key;
  for (const part of ["arg1", "arg2", "before", "after"]) $(part).textContent = pair[part];
  showHint();
  if (pair.earlier) say(`You answered ${title(pair.earlier.choice)}. Answer again to change it.`);
}

function showHint() {
  const notes = [current.hint ? "removed connective" : "no hint for this pair"];
  if (current.arg2First) notes.push("Arg2 came first in the text");
  if (current.solution) notes.push("practice");
  $("hint").textContent = current.hint ?? "";
  $("hint-note").textContent = notes.join(" · ");
}

function say(text) {
  $("prompt").textContent = text;
}

// Asks a follow-up question: until one of its buttons is pressed, the senses are out of reach.
function offer(options) {
  $("controls").inert = options.length > 0;
  $("directions").replaceChildren(
    ...options.map(([key, text, action]) => {
      const button = document.createElement("button");
      const cap = Object.assign(document.createElement("kbd"), { textContent: key });
      button.append(cap, ` ${text}`);
      button.dataset.key = key;
      button.addEventListener("click", action);
      return button;
    }),
  );
  if (options.length) $("directions").lastChild.focus();
}

function choose(choice) {
  if (!current || performance.now() - shownAt < DOUBLE_PRESS_MS) return;
  if (!buttonFor(choice).dataset.directions) {
    draft = { choice };
    return submit();
  }
  buttonFor(choice).classList.add("chosen");
  if (!draft.choice) {
    draft.choice = choice;
    if (pressed("two")) return say(`${title(choice)}, and the second sense?`);
  } else if (choice !== draft.choice) {
    draft.second = choice;
  }
  const directions = JSON.parse(buttonFor(draft.choice).dataset.directions);
  if (!pressed("level3") || !directions.length) return submit();
  say(`Which way does ${title(draft.choice)} run?`);
  offer([
    ...directions.map(([name, word], i) => [`${i + 1}`, `${name} (${word})`, () => submit(name)]),
    ["enter", "Not sure", () => submit()],
  ]);
}

function submit(direction = null) {
  const pair = current;
  const seconds = (performance.now() - shownAt) / 1000;
  const answer = { pair: pair.key, ...draft, direction, comment: $("comment").value, seconds };
  outbox.add(answer);
  answered.push({ pair, answer });
  count(answer, +1);
  $("saved").textContent = "Saving…";
  if (!pair.solution || revising) {
    say(`Last answer: ${[answer.choice, answer.second].filter(Boolean).map(title).join(" + ")}`);
    return show(upcoming.shift());
  }
  const guide = buttonFor(pair.solution);
  const verdict = answer.choice === pair.solution ? "Right:" : "The corpus has";
  say(`${verdict} ${title(pair.solution)}. ${guide?.querySelector("small").textContent ?? ""}`);
  offer([["enter", "Next", () => (say(""), show(upcoming.shift()))]]);
}

function undo() {
  const unfinished = draft.choice && answered.at(-1)?.pair !== current;
  if (unfinished) return say(""), show(current);
  if (revising || !answered.length) return say("Nothing to undo here. Older answers are under h.");
  const { pair, answer } = answered.pop();
  outbox.add({ pair: pair.key, choice: "withdrawn" });
  count(answer, -1);
  if (current && current !== pair) upcoming.unshift(current);
  show(pair);
  $("comment").value = answer.comment;
  say(`Took back ${title(answer.choice)}.`);
}

function count(answer, change) {
  if (!revising && answer.choice !== "skip") $("done").textContent = +$("done").textContent + change;
}

function toggle(id) {
  $(id).ariaPressed = String(!pressed(id));
  $("before").hidden = $("after").hidden = !pressed("context");
}

for (const button of buttons) {
  button.addEventListener("click", () => choose(button.value));
  for (const event of ["pointerenter", "focus"]) {
    button.addEventListener(event, () => ($("example").textContent = button.dataset.example ?? ""));
  }
  button.addEventListener("pointerleave", () => ($("example").textContent = ""));
}
for (const id of ["context", "two", "level3"]) $(id).addEventListener("click", () => toggle(id));
$("undo").addEventListener("click", undo);
$("note").addEventListener("click", () => {
  $("comment-box").hidden = false;
  $("comment").focus();
});
$("comment").addEventListener("keydown", (event) => {
  if (["Enter", "Escape"].includes(event.key)) $("comment").blur();
});
addEventListener("online", () => outbox.send());
// Leases may have lapsed while the tab was out of sight, and an empty queue may have filled.
document.addEventListener("visibilitychange", () => document.hidden || outbox.send());
setInterval(() => current || document.hidden || outbox.send(), 30000);

show(revising);
outbox.send();
