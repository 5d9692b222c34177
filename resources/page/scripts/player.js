// Chooses which of the page's frames shows. A frame hears "show" first, so it can be drawn late.

/** @type {<T extends HTMLElement = HTMLElement>(selector: string, within?: ParentNode) => T[]} */
export const all = (selector, within = document) =>
  /** @type {any[]} */ ([...within.querySelectorAll(selector)]);

const root = document.documentElement;
const [slider, back, next, hideAnswers] = /** @type {HTMLInputElement[]} */ (
  ["#slider", "#back", "#next", "#hide-answers"].map((selector) => all(selector)[0])
);
const pieceButtons = all("[data-chapter]");

/** @type {Record<string, number>} */
const KEY_STEPS = {
  " ": 1,
  ArrowRight: 1,
  ArrowDown: 1,
  PageDown: 1,
  End: Infinity,
  ArrowLeft: -1,
  ArrowUp: -1,
  PageUp: -1,
  Home: -Infinity,
};

/** @typedef {{frame: HTMLElement, asking: boolean}} Stop A frame, perhaps without its answer. */
/** @type {Stop[]} The slider's places. */
let stops = [];
let place = 0;

/** @type {(frame: HTMLElement) => Stop[]} */
function stopsOf(frame) {
  const told = { frame, asking: false };
  const hides = hideAnswers.checked || frame.closest(".guessed");
  if (!hides) return frame.matches(".exercise") ? [] : [told];
  return frame.matches(".asks") ? [{ frame, asking: true }, told] : [told];
}

/** @type {(wanted?: HTMLElement) => void} Lists the frames anew, and goes to one of them. */
export function listStops(wanted = stops[place]?.frame) {
  const frames = all(".frame");
  const reached = frames.indexOf(wanted);
  stops = frames.flatMap(stopsOf);
  slider.max = String(stops.length - 1);
  root.classList.toggle("hides-answers", hideAnswers.checked);
  go(stops.findIndex((stop) => frames.indexOf(stop.frame) >= reached));
}

/** @type {(frame: HTMLElement) => HTMLElement} */
export const chapterOf = (frame) => /** @type {HTMLElement} */ (frame.closest(".chapter"));

/** @type {(wanted: number) => void} */
function go(wanted) {
  place = Math.min(Math.max(wanted, 0), stops.length - 1);
  const { frame, asking } = stops[place];
  const chapter = chapterOf(frame);
  const buttons = pieceButtons.filter((piece) => piece.dataset.chapter === chapter.id);
  const shown = [frame, chapter, ...buttons];
  if (root.matches(".lesson") && !chapter.matches(".now")) scrollTo(0, 0);
  for (const each of [...all(".now"), ...shown]) each.classList.toggle("now", shown.includes(each));
  root.classList.toggle("asking", asking);
  frame.dispatchEvent(new Event("show", { bubbles: true }));
  showBars(chapter, frame.dataset);
  if (buttons.length) scrollWithin(all(".pieces")[0], buttons[0]);

  slider.valueAsNumber = place;
  back.disabled = place === 0;
  next.disabled = place === stops.length - 1;
  all("#place")[0].textContent = `${place + 1} / ${stops.length}`;
  const sentence = frame.querySelector(asking ? ".question" : ".sentence:not(.question)");
  all("#spoken")[0].textContent = sentence?.textContent ?? "";
}

/**
 * A piece has one tree or lattice, and a frame says how much of it has been drawn.
 * @type {(chapter: HTMLElement, frame: DOMStringMap) => void}
 */
function showBars(chapter, { bars, chosen = "", addsABar }) {
  const filled = new Set(chosen.split(" "));
  all(".link", chapter).forEach((link, number) => {
    const newest = number === Number(bars) - 1;
    link.classList.toggle("later", number >= Number(bars));
    link.classList.toggle("chosen", filled.has(String(number)));
    link.classList.toggle("current", newest && addsABar !== undefined);
    if (newest) scrollWithin(all(".scrolls", chapter)[0], all(".bar", link)[0]);
  });
}

/**
 * Scrolls one box, where scrollIntoView would also move the page, and a notebook around it.
 * @type {(box: HTMLElement, inner: HTMLElement) => void}
 */
export function scrollWithin(box, inner) {
  const [outer, area] = [box.getBoundingClientRect(), inner.getBoundingClientRect()];
  /** @type {(low: number, high: number) => number} */
  const distance = (low, high) => Math.min(low - 12, Math.max(high + 12, 0));
  box.scrollBy(
    distance(area.left - outer.left, area.right - outer.right),
    distance(area.top - outer.top, area.bottom - outer.bottom),
  );
}

/** @type {(event: Event) => HTMLElement} */
export const targetOf = (event) => /** @type {HTMLElement} */ (event.target);

document.addEventListener("keydown", (event) => {
  const step = KEY_STEPS[event.key];
  const target = targetOf(event);
  const isTyped = target.matches("textarea, [type=number]") && !event.key.startsWith("Page");
  const isPressed = event.key === " " && target.matches("button, summary, [type=checkbox]");
  const isChord = event.altKey || event.ctrlKey || event.metaKey;
  if (!step || isTyped || isPressed || isChord || event.defaultPrevented) return;
  event.preventDefault();
  go(place + (event.key === " " && event.shiftKey ? -1 : step));
});

// After a click with the mouse, Space steps on, and does not press the same control again.
document.addEventListener("click", (event) => {
  if (!targetOf(event).closest("button, label") || !event.detail) return;
  setTimeout(() => all(":is(button, [type=checkbox]):focus")[0]?.blur());
});

for (const piece of pieceButtons) {
  piece.addEventListener("click", () => {
    go(stops.findIndex((stop) => chapterOf(stop.frame).id === piece.dataset.chapter));
  });
}
slider.addEventListener("input", () => go(slider.valueAsNumber));
back.addEventListener("click", () => go(place - 1));
next.addEventListener("click", () => go(place + 1));
hideAnswers.addEventListener("change", () => listStops());
all("#print")[0].addEventListener("click", () => print());

root.classList.add("playing");
listStops();
