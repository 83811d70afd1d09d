// The connection, saving, and the keys.
import { $, call, complain, counted, grouped, keepPolling, server, setText } from "./common.js";
import { showCurve } from "./curve.js";
import { choose, scene } from "./scene.js";
import { canSend, currentMode, setMode } from "./sources.js";
import { showStages } from "./stages.js";
import { nameIt, showClasses, showUndo } from "./teacher.js";

const POLL_MS = 400;
const MODES = { live: "Learning live", exact: "Learning in exact mode", reading: "Reading only" };

async function greet() {
  server.about = await call("about");
  server.hello = await call("hello");
  showClasses();
  for (const choice of $("modes").elements) choice.disabled = choice.value !== "watch" && !canSend();
  if (!currentMode() || (!canSend() && currentMode() !== "watch"))
    setMode(canSend() && !server.about.server ? "draw" : "watch");
}

function showSaving({ unsaved, rewards }) {
  const file = server.about.model ?? "the server's model";
  const text = unsaved
    ? `${counted(unsaved, "reward")} not yet in ${file}`
    : `${rewards.learned ? "Saved in" : "Saves to"} ${file}`;
  $("saving").hidden = unsaved === undefined;
  $("saved").classList.toggle("due", unsaved > 0);
  setText($("saved"), text);
}

function showOutcomes(rewards) {
  const had = ["learned", "duplicate", "expired", "unknown"].filter((outcome) => rewards[outcome]);
  setText($("outcomes"), had.map((outcome) => `${grouped(rewards[outcome])} ${outcome}`).join(", "));
}

/** How often the server has gone back or been edited, which may rename a class. */
let restored;

async function poll() {
  const stats = await call("stats"), known = server.hello;
  if (!stats.stages) throw new Error("the server is of an older version");
  if (stats.run !== known?.run || stats.classes !== known.classes.length || stats.restored !== restored)
    await greet();
  restored = stats.restored;
  const where = server.about.server ? `, attached to ${server.about.server}` : "";
  $("other-page").hidden = !stats.cameras;
  showSaving(stats);
  showUndo(stats.undoable);
  showOutcomes(stats.rewards);
  showCurve(stats.curve);
  showStages(stats);
  return `${MODES[stats.mode]} on ${stats.backend}${where}`;
}

$("save").onclick = () =>
  call("save").then(
    () => complain(""),
    (cause) => complain(`Not saved: ${cause.message}.`),
  );

const BUTTONS = { y: "right", n: "wrong", c: "clear", r: "again", p: "pause", s: "save", u: "undo" };

function actionFor({ key, target, repeat }) {
  if (target === $("name")) return key === "Escape" && (() => target.blur());
  const step = { ArrowLeft: -1, ArrowRight: 1 }[key], button = $(BUTTONS[key.toLowerCase()]);
  if (step) return !$("modes").contains(target) && (() => choose(scene.chosen + step));
  if (repeat) return null; // a key that is held must not reward a whole stream
  if (button) return !button.closest("[hidden]") && (() => button.click());
  if (key.toLowerCase() === "t") return () => ($("name").focus(), $("name").select());
  if (key === "Enter") return !target.closest("button") && (() => $("tell").click());
  return /^[0-9]$/.test(key) && server.hello.classes.includes(key) && (() => nameIt(key));
}

document.onkeydown = (event) => {
  if (!server.hello || event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
  const action = actionFor(event);
  if (!action) return;
  event.preventDefault();
  action();
};

await keepPolling(poll, POLL_MS);
