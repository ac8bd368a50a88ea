import { fix, texts } from "./boundaries.js";

const own = document.getElementById("own-bounds");

document.getElementById("fix")?.addEventListener("click", ({ currentTarget }) => {
  const pair = JSON.parse(currentTarget.dataset.pair);
  const chosen = document.querySelector("[name=bounds]:checked").value;
  fix(pair.passage, chosen ? chosen.split(" ").map(Number) : null, (bounds) => {
    const { arg1, arg2 } = texts(pair, bounds ?? pair.passage.bounds);
    Object.assign(own.querySelector("input"), { value: bounds?.join(" ") ?? "", checked: true });
    own.querySelector(".text").textContent = `${arg1} | ${arg2}`;
    own.hidden = own.parentElement.hidden = false;
  });
});
