import { fix, preview } from "./boundaries.js";
import { Chooser, described, say } from "./choosing.js";
import { $, rememberToggle } from "./page.js";

const form = $("ruling");
const { earlier, ...pair } = JSON.parse(form.dataset.pair);

const chooser = new Chooser({
  earlier: () => earlier,
  onAnswer(ruling) {
    for (const [name, value] of Object.entries(ruling)) {
      form.append(Object.assign(document.createElement("input"), { type: "hidden", name, value: value ?? "" }));
    }
    say(`Saving ${described(ruling)}…`);
    chooser.ask("closed", [], ruling);
    form.submit();
  },
});
$("two").ariaPressed = String(!!earlier?.second);
rememberToggle("level3", false);

$("fix")?.addEventListener("click", () => {
  const chosen = document.querySelector("[name=bounds]:checked").value;
  fix(pair.passage, chosen ? chosen.split(" ").map(Number) : null, async (bounds) => {
    const own = $("own-bounds");
    const input = Object.assign(own.querySelector("input"), { value: bounds?.join(" ") ?? "", checked: true });
    const { arg1, arg2, refusal } = await preview(pair, bounds);
    if (refusal) say(refusal, "problem"), (input.value = "");
    own.querySelector(".text").textContent = `${arg1} | ${arg2}`;
    own.hidden = own.parentElement.hidden = false;
  });
});
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
