// Rewards from the person, and what became of each.
import { $, bytesOf, call, complain, element, paintFrame, server } from "./common.js";
import { choose, chosenAnswer, refresh, scene } from "./scene.js";

const MOST_LOGGED = 200;
const OUTCOMES = {
  learned: "learned",
  duplicate: "duplicate: it was already rewarded",
  expired: "expired: too many frames have come since",
  unknown: "unknown: the server has restarted",
};

const isDigit = (name) => /^[0-9]$/.test(name);
const isNumber = (text) => /^[-−+]?[\d.,: ]*\d[\d.,: ]*$/.test(text);
const bold = (name) => element("b", {}, element("bdi", {}, name));

function logReward(answer, words) {
  const outcome = element("span", { className: "outcome" }, "sent…");
  const frame = paintFrame(element("canvas", {}), bytesOf(answer.frame));
  $("log").prepend(element("li", {}, frame, element("p", {}, ...words), outcome));
  $("log").children[MOST_LOGGED]?.remove();
  return outcome;
}

function describe({ status, rehearsed }) {
  return rehearsed ? "learned, rehearsed" : (OUTCOMES[status] ?? status);
}

/** How to show each lesson as undone, oldest first; and the ids whose verdicts may be given anew. */
const lessons = [], undone = new Set();

/** `depth` is how many the server can still take back. */
export function showUndo(depth) {
  $("undo").disabled = !depth || !lessons.length;
}

/** True if it was learned. `forget` takes it off the screen again. */
async function send(reward, outcome, forget = () => {}) {
  const request = { ...reward, undoable: true, amend: undone.delete(reward.id) };
  const reply = await call("reward", request).catch((cause) => ({ status: `failed: ${cause.message}` }));
  outcome.textContent = reply.warning ? `${describe(reply)} (${reply.warning})` : describe(reply);
  if (reply.status === "learned") {
    lessons.push({ id: reward.id, outcome, forget });
    lessons.splice(0, lessons.length - MOST_LOGGED);
    showUndo(server.hello.mode === "live");
  }
  return outcome.classList.toggle("learned", reply.status === "learned");
}

async function undo() {
  try {
    await call("undo");
  } catch (cause) {
    return complain(`Not undone: ${cause.message}.`);
  }
  const { id, outcome, forget } = lessons.pop(), classes = server.hello.classes.length;
  undone.add(id);
  forget();
  outcome.textContent = "undone";
  outcome.classList.remove("learned");
  refresh();
  server.hello = await call("hello");
  showClasses();
  if (server.hello.classes.length < classes) $("again").click(); // the answers on show have expired
}

/** After "wrong" a name may follow. */
function moveOn(verdict) {
  if (verdict !== "wrong" && scene.isStill()) choose(scene.chosen + 1);
  refresh();
}

async function judge(verdict, name) {
  await scene.reading;
  const answer = chosenAnswer();
  if (!answer) return complain("There is no answer to judge yet.");
  complain("");
  const said = bold(answer.answer);
  const words = verdict === "named" ? ["Read ", said, ", named ", bold(name)] : [said, ` was ${verdict}`];
  const outcome = logReward(answer, words);
  // A digit's class has had thousands of examples, and one slip of a finger must not outweigh them.
  const rehearse = verdict !== "wrong" && !isDigit(name ?? answer.answer);
  const before = { verdict: answer.verdict, name: answer.name };
  if (!before.verdict || (before.verdict === "wrong" && name)) Object.assign(answer, { verdict, name });
  moveOn(verdict);
  const reward = { id: answer.id, reward: verdict === "right", label: name, rehearse };
  const forget = () => Object.assign(answer, before);
  if (!(await send(reward, outcome, forget))) forget();
  refresh();
}

export function nameIt(name) {
  if (server.hello.mode !== "reading") judge("named", name);
}

/** A typed number is the true reading, and no new class. A lone frame may still be named "10". */
async function teachTyped(text) {
  await scene.reading;
  const answer = chosenAnswer();
  const isLoneFrame = !scene.readings && (!answer?.box || $("whole").checked) && /^\d+$/.test(text);
  if (!answer || !isNumber(text) || isDigit(text) || isLoneFrame || server.hello.classes.includes(text))
    return nameIt(text);
  const reading = scene.readings?.find(({ answers: [first, end] }) => first <= scene.chosen && scene.chosen < end);
  if (!reading) return complain(`This was read as one symbol, so it cannot be the number ${text}.`);
  complain("");
  const outcome = logReward(answer, ["Read ", bold(reading.text), ", corrected to ", bold(text)]);
  await send({ id: reading.id, label: text.replace("−", "-") }, outcome);
}

export function showClasses() {
  const names = server.hello.classes, list = $("classes");
  if (![...list.children].every((chip, place) => chip.textContent === names[place]))
    list.replaceChildren();
  for (const name of names.slice(list.children.length))
    list.append(element("button", { title: `Name it ${name}`, onclick: () => nameIt(name) }, element("bdi", {}, name)));
  for (const control of [...$("teach").elements, ...list.children])
    if (control !== $("undo")) control.disabled = server.hello.mode === "reading";
}

$("right").onclick = () => judge("right");
$("wrong").onclick = () => judge("wrong");
$("undo").onclick = () => {
  showUndo(0);
  undo();
};
$("name").onfocus = () => scene.hold();

$("teach").onsubmit = (event) => {
  event.preventDefault();
  const name = $("name").value.trim().normalize();
  if (name) teachTyped(name);
  else $("name").focus();
  if (document.activeElement === $("name")) $("name").select();
};
