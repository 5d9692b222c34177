// Chooses which of the page's frames shows. All that they hold was computed when it was saved.
"use strict";

const root = document.documentElement;
const slider = document.getElementById("slider");
const back = document.getElementById("back");
const next = document.getElementById("next");
const hideAnswers = document.getElementById("hide-answers");
const pieces = [...document.querySelectorAll("[data-chapter]")];
const frames = [...document.querySelectorAll(".frame")];

const KEY_STEPS = {
  " ": 1, ArrowRight: 1, ArrowDown: 1, PageDown: 1, End: Infinity,
  ArrowLeft: -1, ArrowUp: -1, PageUp: -1, Home: -Infinity,
};

let stops = []; // the slider's places: each is a frame, and whether its answer is held back
let place = 0;

function stopsOf(frame) {
  const told = { frame, asking: false };
  if (!hideAnswers.checked) return frame.matches(".exercise") ? [] : [told];
  return frame.querySelector(".question") ? [{ frame, asking: true }, told] : [told];
}

function listStops() {
  const reached = frames.indexOf(stops[place]?.frame);
  stops = frames.flatMap(stopsOf);
  slider.max = stops.length - 1;
  root.classList.toggle("hides-answers", hideAnswers.checked);
  go(stops.findIndex((stop) => frames.indexOf(stop.frame) >= reached));
}

function go(wanted) {
  place = Math.min(Math.max(wanted, 0), stops.length - 1);
  const { frame, asking } = stops[place];
  const chapter = frame.closest(".chapter");
  for (const old of document.querySelectorAll(".now")) old.classList.remove("now");
  const buttons = pieces.filter((piece) => piece.dataset.chapter === chapter.id);
  for (const element of [frame, chapter, ...buttons]) element.classList.add("now");
  root.classList.toggle("asking", asking);
  showBars(chapter, frame.dataset);
  if (buttons.length) scrollWithin(buttons[0].parentElement, buttons[0]);

  slider.value = place;
  back.disabled = place === 0;
  next.disabled = place === stops.length - 1;
  document.getElementById("place").value = `${place + 1} / ${stops.length}`;
  const sentence = frame.querySelector(asking ? ".question" : ".sentence:not(.question)");
  document.getElementById("spoken").textContent = sentence?.textContent ?? "";
}

// A piece has one tree or lattice, and a frame says how much of it has been drawn.
function showBars(chapter, { bars, chosen = "", addsABar }) {
  const filled = new Set(chosen.split(" "));
  chapter.querySelectorAll(".link").forEach((link, number) => {
    const newest = number === bars - 1;
    link.classList.toggle("later", number >= bars);
    link.classList.toggle("chosen", filled.has(String(number)));
    link.classList.toggle("current", newest && addsABar !== undefined);
    if (newest) scrollWithin(link.closest(".scrolls"), link.querySelector(".bar"));
  });
}

// scrollIntoView would also move the page, and a notebook around it.
function scrollWithin(box, element) {
  const outer = box.getBoundingClientRect();
  const inner = element.getBoundingClientRect();
  const distance = (low, high) => Math.min(low - 12, Math.max(high + 12, 0));
  box.scrollBy(
    distance(inner.left - outer.left, inner.right - outer.right),
    distance(inner.top - outer.top, inner.bottom - outer.bottom),
  );
}

document.addEventListener("keydown", (event) => {
  const step = KEY_STEPS[event.key];
  const pressesAControl = event.key === " " && event.target.matches("button, [type=checkbox]");
  if (!step || pressesAControl || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  go(place + (event.key === " " && event.shiftKey ? -1 : step));
});

// After a click with the mouse, Space steps on, and does not press the same control again.
document.addEventListener("click", (event) => {
  const control = event.target.closest("button, label");
  if (control && event.detail) setTimeout(() => document.activeElement.blur());
});

for (const piece of pieces) {
  piece.addEventListener("click", () => {
    go(stops.findIndex((stop) => stop.frame.closest(".chapter").id === piece.dataset.chapter));
  });
}
slider.addEventListener("input", () => go(slider.valueAsNumber));
back.addEventListener("click", () => go(place - 1));
next.addEventListener("click", () => go(place + 1));
hideAnswers.addEventListener("change", listStops);
document.getElementById("print").addEventListener("click", () => window.print());

root.classList.add("playing");
listStops();
