import { fix, texts } from "./boundaries.js";

const own = document.getElementById("own-bounds");

document.getElementById("fix")?.addEventListener("click", ({ currentTarget }) => {
  const passage = JSON.parse(currentTarget.dataset.passage);
  const chosen = document.querySelector("[name=bounds]:checked").value;
  fix(passage, chosen ? chosen.split(" ").map(Number) : null, (bounds) => {
    const { arg1, arg2 } = texts(passage, bounds ?? passage.bounds);
    Object.assign(own.querySelector("input"), { value: bounds?.join(" ") ?? "", checked: true });
    own.querySelector(".text").textContent = `${arg1} | ${arg2}`;
    own.hidden = own.parentElement.hidden = false;
  });
});
