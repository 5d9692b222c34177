// Marks answers as lessons/exercises.py does. The engine wrote every verdict into the page.

import { all, targetOf } from "./player.js";

/** @type {(form: HTMLElement) => string} Gives the name of the verdict on what is filled in. */
function verdictOn(form) {
  const [field] = /** @type {HTMLInputElement[]} */ (all("[type=number]", form));
  if (field) {
    const excess = field.valueAsNumber - Number(form.dataset.count);
    return excess === 0 ? "right" : excess > 0 ? "high" : "low";
  }
  const wrong = all(".gap", form).findIndex((gap) => gap.ariaPressed !== gap.dataset.cut);
  return wrong < 0 ? "right" : String(wrong);
}

/** @type {(form: HTMLElement, name: string) => void} */
function showVerdict(form, name) {
  for (const each of all("[data-verdict]", form)) each.hidden = each.dataset.verdict !== name;
  all("[data-verdict]:not([hidden])", form)[0]?.scrollIntoView({ block: "nearest" });
}

for (const form of all("form.task")) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    showVerdict(form, verdictOn(form));
  });
  form.addEventListener("input", () => showVerdict(form, ""));
  form.addEventListener("click", (event) => {
    const button = targetOf(event).closest("button");
    if (button?.matches(".gap")) {
      button.ariaPressed = String(button.ariaPressed !== "true");
      showVerdict(form, "");
    } else if (button?.dataset.choice) {
      for (const each of all("[data-choice]", form)) each.ariaPressed = String(each === button);
      showVerdict(form, button.dataset.choice);
    }
  });
}

all("#print-key")[0]?.addEventListener("click", () => {
  document.documentElement.classList.add("prints-key");
  print();
});
all("#print")[0].addEventListener(
  "click",
  () => document.documentElement.classList.remove("prints-key"),
  { capture: true },
);
addEventListener("afterprint", () => document.documentElement.classList.remove("prints-key"));
