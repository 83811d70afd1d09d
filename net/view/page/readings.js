// Lists of settled readings, each with its crop and a box for the true text.
import { $, call, decodePicture, percent, setText } from "./common.js";

const OUTCOMES = { learned: "learned", expired: "too old: it has left the history" };

async function judge(row, reward) {
  const outcome = row.querySelector(".outcome");
  setText(outcome, "learning…");
  const reply = await call("reward", { id: row.dataset.id, ...reward, undoable: "label" in reward }).catch((cause) => ({
    status: `not learned: ${cause.message}`,
  }));
  setText(outcome, OUTCOMES[reply.status] ?? reply.status);
  outcome.classList.toggle("learned", reply.status === "learned");
  if (reply.status === "learned" && "label" in reward) {
    $("undo").disabled = false;
    setText($("undone"), "");
  }
  if (reply.status === "learned" && row.contains(document.activeElement)) document.activeElement.blur();
}

$("undo").onclick = async () => {
  $("undo").disabled = true;
  const said = await call("undo").then(
    () => "The last correction is undone.",
    (cause) => `Not undone: ${cause.message}.`,
  );
  setText($("undone"), said);
  $("undo").disabled = !(await call("stats")).undoable;
};

function describe({ date, confidence, implausible, corrected, camera, field }, namesField) {
  const parts = [new Date(date).toLocaleString(), percent(confidence), implausible];
  if (corrected !== undefined) parts.push(`corrected to ${corrected || "blank"}`);
  return [namesField && `${camera} / ${field}`, ...parts].filter(Boolean).join(" · ");
}

function rowFor(reading, namesField) {
  const row = $("row").content.firstElementChild.cloneNode(true), input = row.querySelector("input");
  row.dataset.id = reading.id;
  row.classList.toggle("doubtful", Boolean(reading.unsure || reading.implausible));
  setText(row.querySelector(".text"), reading.text || "blank");
  setText(row.querySelector(".about"), describe(reading, namesField));
  input.value = reading.corrected ?? reading.text;
  row.querySelector("form").onsubmit = (event) => {
    event.preventDefault();
    judge(row, { label: input.value.trim() });
  };
  row.querySelector(".skip").onclick = () => judge(row, { reward: null });
  decodePicture(reading.crop).then((crop) => {
    const { width, height } = crop;
    Object.assign(row.querySelector("canvas"), { width, height }).getContext("2d").drawImage(crop, 0, 0);
  }, () => {});
  return row;
}

/** A list stands still while someone types in it. */
export const isInUse = (list) => document.activeElement.matches("input") && list.contains(document.activeElement);

/** Newest first. Rows that stay keep what was typed in them. */
export function showReadings(list, readings, namesField) {
  const shown = new Map([...list.children].map((row) => [row.dataset.id, row]));
  const wanted = new Set(readings.map(({ id }) => id));
  for (const [id, row] of shown) if (!wanted.has(id)) row.remove();
  for (const reading of readings) if (!shown.has(reading.id)) list.prepend(rowFor(reading, namesField));
}
