// The answers on show: their boxes over the picture, their frames, and which one is chosen.
import { $, bytesOf, counted, element, paintFrame, setText } from "./common.js";
import { lookInside } from "./inside.js";

const MOST_SHOWN = 512;

export const scene = {
  answers: [],
  /** The numbers that they make; undefined for frames that came without a picture. */
  readings: undefined,
  chosen: 0,
  /** Settles when the picture on show has its answers. */
  reading: Promise.resolve(),
  /** A stream sets this, to stop while a person looks closer. */
  hold() {},
  isStill: () => true,
};

export const chosenAnswer = () => scene.answers[scene.chosen];
export const isJudged = () => scene.answers.length > 0 && scene.answers.every((a) => a.verdict);

function labelOf({ answer, verdict, name }) {
  return { right: `✓ ${answer}`, wrong: `✗ ${answer}`, named: `→ ${name}` }[verdict] ?? answer;
}

function boxFor(answer, place, { width, height }) {
  const box = element("div", { hidden: !answer.box }, element("bdi", {}));
  const [x, y, across, down] = answer.box ?? [0, 0, 0, 0];
  const share = (length, whole) => `${(100 * length) / whole}%`;
  Object.assign(box.style, { left: share(x, width), top: share(y, height) });
  Object.assign(box.style, { width: share(across, width), height: share(down, height) });
  box.classList.toggle("high", y < height / 14);
  // Not a click: in a stream the box is gone before the button comes up.
  box.onpointerdown = () => choose(place);
  return box;
}

function buttonFor(answer, place) {
  const frame = paintFrame(element("canvas", {}), bytesOf(answer.frame));
  const button = element("button", { role: "radio" }, frame, element("bdi", {}));
  button.onpointerdown = button.onclick = button.onfocus = () => choose(place);
  return button;
}

export function refresh() {
  scene.answers.forEach((answer, place) => {
    const box = $("boxes").children[place], button = $("frames").children[place];
    const isChosen = place === scene.chosen;
    for (const each of [box, button]) setText(each.lastChild, labelOf(answer));
    for (const verdict of ["right", "wrong", "named"])
      box.classList.toggle(verdict, answer.verdict === verdict);
    box.classList.toggle("chosen", isChosen && scene.answers.length > 1);
    button.ariaChecked = String(isChosen);
    button.tabIndex = isChosen ? 0 : -1;
  });
  lookInside(chosenAnswer());
}

export function choose(place) {
  const frames = $("frames"), button = frames.children[place];
  if (!button) return;
  scene.hold();
  scene.chosen = place;
  refresh();
  if (frames.contains(document.activeElement)) button.focus({ preventScroll: true });
  const left = button.offsetLeft - frames.offsetLeft;
  frames.scrollLeft = Math.min(left, Math.max(frames.scrollLeft, left + 58 - frames.clientWidth));
}

function describe(answers, readings) {
  const rows = [];
  const shown = readings?.filter((reading) => reading.answers[0] < MOST_SHOWN) ?? answers.slice(0, MOST_SHOWN);
  for (const { row = 0, answer, text } of shown) (rows[row] ??= []).push(text ?? answer);
  const text = rows.filter(Boolean).map((row) => row.join(" ")).join(" / ");
  if (answers.length <= MOST_SHOWN) return `Read: ${text}`;
  return `The first ${MOST_SHOWN} of ${counted(answers.length, "digit")}: ${text}`;
}

/** `size` is the picture's, which the boxes lie in. `empty` is said if there is no answer.
 *  `readings` are the picture's numbers; frames that came without a picture have none. */
export function showAnswers(answers, size, empty = "", readings = undefined) {
  const earlier = new Map(scene.answers.map((answer) => [answer.id, answer]));
  const chosenId = chosenAnswer()?.id, hadFocus = $("frames").contains(document.activeElement);
  scene.answers = answers.slice(0, MOST_SHOWN).map((answer) => earlier.get(answer.id) ?? answer);
  scene.readings = readings;
  const same = scene.answers.findIndex((answer) => answer.id === chosenId);
  scene.chosen = same >= 0 ? same : Math.max(0, Math.min(scene.chosen, scene.answers.length - 1));
  $("sheet").style.setProperty("--shape", size.width / size.height);
  $("boxes").replaceChildren(...scene.answers.map((answer, place) => boxFor(answer, place, size)));
  $("frames").replaceChildren(...scene.answers.map(buttonFor));
  setText($("reading"), (readings ?? answers).length ? describe(answers, readings) : empty);
  refresh();
  if (hadFocus) $("frames").children[scene.chosen]?.focus({ preventScroll: true });
}
