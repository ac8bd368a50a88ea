// What every page needs: to know whose it is, to take keys, and to ignore slips of the hand.
const { store, user } = document.body.dataset;
export const $ = (id) => document.getElementById(id);
export const pressed = (id) => $(id)?.ariaPressed === "true";
const lockDialog = $("locked");

// Makes a button a switch whose setting is a habit, and lasts beyond the page.
export function rememberToggle(id, initially, onChange) {
  const key = `${store}/habit/${user}/${id}`;
  const set = (on) => (($(id).ariaPressed = String(on)), onChange?.(on));
  if (!$(id)) return;
  set(JSON.parse(localStorage.getItem(key)) ?? initially);
  $(id).addEventListener("click", () => (set(!pressed(id)), localStorage.setItem(key, pressed(id))));
}

// Tabs share one sign-in. When it becomes someone else's, the tabs of the first person stop.
let isSignedOut = false;
export function lock(signedOut = isSignedOut) {
  isSignedOut = signedOut;
  const locked = user && (signedOut || localStorage.getItem(`${store}/who`) !== user);
  if (locked && !lockDialog.open) lockDialog.showModal();
  if (!locked && lockDialog.open) lockDialog.close();
  return locked;
}
localStorage.setItem(`${store}/who`, user);
for (const event of ["storage", "focus", "pageshow"]) addEventListener(event, () => lock());
lockDialog.addEventListener("close", () => lock());

// Nobody reads this fast: such a press is the second half of a double one. A control that is
// guarded against "repeats" alone needs no reading, so a pair that arrives just then cannot block it.
const SLIP_MS = 250;
let shownAt = performance.now();
let last = { at: 0, by: null };
let pressing = null;

export function markShown() {
  return (shownAt = performance.now());
}

function isSlip(target) {
  const guard = target.closest("[data-guarded]")?.dataset.guarded;
  if (guard === undefined) return false;
  const at = performance.now();
  const by = pressing ?? "pointer";
  const isUnread = guard !== "repeats" && at - shownAt < SLIP_MS;
  const slip = isUnread || (by === last.by && at - last.at < SLIP_MS);
  if (!slip) last = { at, by };
  return slip;
}

// The first half of a double click can send a form, and the second land on the page that follows.
const DOUBLE_CLICK_MS = 500;
function isSecondClick({ detail, screenX: x, screenY: y }, button) {
  if (!detail || button.form?.method !== "post" || button.type !== "submit") return false;
  const first = JSON.parse(sessionStorage.getItem("click"));
  if (first && Date.now() - first.at < DOUBLE_CLICK_MS && Math.hypot(x - first.x, y - first.y) < 10) return true;
  sessionStorage.setItem("click", JSON.stringify({ at: Date.now(), x, y }));
  return false;
}

addEventListener(
  "click",
  (event) => {
    for (const menu of document.querySelectorAll("nav details")) menu.open &&= menu.contains(event.target);
    const button = event.target.closest("button, a");
    if (!button || lockDialog.contains(button)) return;
    // After a click with a mouse or finger, Enter must not press the same button again.
    if (event.detail) button.blur();
    if (lock() || isSlip(button) || isSecondClick(event, button)) {
      event.preventDefault();
      event.stopPropagation();
    }
  },
  { capture: true },
);

// A key is known by its letter. On a layout without Latin letters, it is known by its place.
function nameOf({ key, code }) {
  if (/^[a-z]$/i.test(key) || key.length > 1) return key.toLowerCase();
  if (code === "Slash" && key === ".") return "/";
  if (/^[\d./]$/.test(key)) return key;
  const place = /^(?:Key|Digit)(.)$/.exec(code)?.[1].toLowerCase();
  const isPunctuation = /^[ -~]$/.test(key) && !code.startsWith("Digit");
  return isPunctuation ? key : (place ?? { Period: ".", Slash: "/" }[code]);
}

// Pressing a key clicks the visible element that has it as `data-key`.
addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input:not([type=radio], [type=checkbox]), select, textarea")) return;
  if (event.key === "Enter" && event.target.matches("a, button, summary")) return event.repeat && event.preventDefault();
  const name = (event.shiftKey && event.key.startsWith("Arrow") ? "shift+" : "") + nameOf(event);
  const scope = lockDialog.open ? lockDialog : (document.querySelector("dialog[open]") ?? document);
  const target = [...scope.querySelectorAll("[data-key]")].find(
    (element) => element.dataset.key === name && element.offsetParent && !element.closest("[inert]"),
  );
  if (!target) return;
  event.preventDefault();
  if (event.repeat && !event.key.startsWith("Arrow")) return;
  pressing = name;
  target.click();
  pressing = null;
});

// A page that answered a form is fetched anew on reload, instead of sending the form again.
history.replaceState(null, "");
