// The dialog that moves the ends of a pair's arguments. Offsets count code points, as Python does.
import { $ } from "./page.js";
import { post } from "./server.js";

const WORD = 0, CLAUSE = 1, SENTENCE = 2;
const OPENS_CLAUSE = /^(and|but|or|so|because|which|who|that|when|while|if|although)$/i;

// Returns a pair's texts as they would be stored with these bounds, or as mined with a `refusal`.
// While the server is away they are cut out here, and marked `isRough`.
export async function preview(pair, bounds) {
  try {
    return bounds ? await post("preview", { pair: pair.key, bounds }) : pair;
  } catch (error) {
    if (error.refusal === "invalid") return { ...pair, refusal: error.message };
    const cut = (start, end) => [...pair.passage.text].slice(start, end).join("");
    const around = { before: cut(0, Math.min(...bounds)), after: cut(Math.max(...bounds)) };
    const [arg1, arg2] = [0, 2].map((n) => cut(bounds[n], bounds[n + 1]));
    return { arg1, arg2, ...around, arg2First: bounds[2] < bounds[0], isRough: true };
  }
}

function split({ text, bounds }) {
  const words = [];
  [...text].forEach((character, at) => {
    if (/\s/.test(character)) return;
    const word = words.at(-1);
    if (word?.end === at && !bounds.includes(at) && !word.text.endsWith("—")) {
      Object.assign(word, { text: word.text + character, end: at + 1 });
    } else words.push({ text: character, start: at, end: at + 1 });
  });
  return words;
}

// An edge is the number of words before it. There are four: the start and end of each argument.
let words, mined, edges, active, selected, finish;
const edgesOf = (bounds) => bounds.map((at) => words.filter((word) => word.start < at).length);

function strength(edge) {
  if (edge === 0 || edge === words.length) return SENTENCE;
  const [left, right] = [words[edge - 1].text, words[edge].text];
  if (/[.?!…]["')\]”’]*$/.test(left) && !/^(Mr|Mrs|Ms|Dr|St)\.$/.test(left)) return SENTENCE;
  return /[,;:—]$/.test(left) || OPENS_CLAUSE.test(right) || mined.includes(edge) ? CLAUSE : WORD;
}

// Gives one argument these words. The other makes way, as long as it keeps a word.
function place(argument, start, end) {
  const other = 2 - argument;
  let [from, to] = edges.slice(other, other + 2);
  if (from < end && start < to) {
    if (to - end > start - from) from = end;
    else to = start;
  }
  const fits = start >= 0 && start < end && end <= words.length && from < to;
  if (fits) [edges[argument], edges[argument + 1], edges[other], edges[other + 1]] = [start, end, from, to];
  draw(fits ? "" : "It cannot go further: each argument needs a word of its own.");
}

function move(step, least) {
  const moved = [...edges];
  do moved[active] += step;
  while (moved[active] > 0 && moved[active] < words.length && strength(moved[active]) < least);
  const argument = active - (active % 2);
  place(argument, moved[argument], moved[argument + 1]);
}

function draw(message = "") {
  const within = (n, argument) => edges[argument] <= n && n < edges[argument + 1];
  const marked = edges[active] - (active % 2);
  const spans = words.map((word, n) => {
    const span = document.createElement("span");
    span.textContent = word.text + (words[n + 1]?.start === word.end ? "" : " ");
    span.className = within(n, 0) ? "one" : within(n, 2) ? "two" : "";
    if (n === marked) span.classList.add(active % 2 ? "ends" : "starts");
    return span;
  });
  $("passage").replaceChildren(...spans);
  spans[marked]?.scrollIntoView({ block: "nearest" });
  for (const button of $("fixing").querySelectorAll("[data-edge]")) {
    button.ariaPressed = String(+button.dataset.edge === active);
  }
  $("fixing-note").textContent = message;
  selected = null;
}

// Calls `onDone` with the new bounds, or with null if they are the ones that were mined.
export function fix(passage, bounds, onDone) {
  words = split(passage);
  mined = edgesOf(passage.bounds);
  edges = edgesOf(bounds ?? passage.bounds);
  active = 0;
  finish = () => {
    const offset = (edge, n) => (n % 2 ? words[edge - 1].end : words[edge].start);
    const moved = edges.map((edge, n) => (edge === mined[n] ? passage.bounds[n] : offset(edge, n)));
    onDone(moved.some((at, n) => at !== passage.bounds[n]) ? moved : null);
  };
  $("fixing").showModal();
  draw();
  // Centre the pair, or if it is too long for that, start at its first word.
  const [first, last] = [Math.min(...edges), Math.max(...edges) - 1].map((n) => $("passage").children[n]);
  const spare = $("passage").clientHeight - (last.offsetTop + last.offsetHeight - first.offsetTop);
  $("passage").scrollTop = first.offsetTop - Math.max(0, spare / 2);
}

// It is remembered, because touching a button can clear it.
document.addEventListener("selectionchange", () => {
  const selection = getSelection();
  if (!$("fixing")?.open || selection.isCollapsed) return;
  const range = selection.getRangeAt(0);
  const isIn = (span) => {
    const text = span.firstChild;
    const from = range.startContainer === text ? range.startOffset : 0;
    const to = range.endContainer === text ? range.endOffset : text.length;
    return range.intersectsNode(text) && text.data.slice(from, to).trim();
  };
  const chosen = [...$("passage").children].flatMap((span, n) => (isIn(span) ? [n] : []));
  if (chosen.length) selected = [chosen[0], chosen.at(-1) + 1];
});

$("fixing")?.addEventListener("click", (event) => {
  const { edge, step, unit, selection, action } = event.target.closest("button")?.dataset ?? {};
  if (edge) (active = +edge), draw();
  if (step) move(+step, { word: WORD, clause: CLAUSE, sentence: SENTENCE }[unit]);
  if (selection) selected ? place(+selection, ...selected) : draw("Select some of the text first.");
  if (action === "reset") (edges = [...mined]), draw();
  if (action === "done" || action === "cancel") $("fixing").close();
  if (action === "done") finish();
});
