// The cameras' page: which camera and field are chosen, and keeping all of it up to date.
import { $, call, counted, element, keepPolling, setText } from "./common.js";
import { editField, showPicture } from "./fields.js";
import { isInUse, showReadings } from "./readings.js";

const POLL_MS = 250;

const chosen = { camera: undefined, field: undefined };
const fetched = new Map(); // for each list, the counts at which it was last fetched

const pick = (list, name) => list.find((each) => each.name === name) ?? list[0];

/** The buttons stay while the names do, so that none loses a click or the focus. */
function showChoices(bar, items, current, labelOf, choose) {
  const names = JSON.stringify(items.map(({ name }) => name));
  if (bar.dataset.names !== names) bar.replaceChildren(...items.map(() => element("button", {}, element("bdi", {}))));
  bar.dataset.names = names;
  items.forEach((item, place) => {
    const button = bar.children[place];
    Object.assign(button, { className: item.state ?? "", ariaPressed: String(item === current) });
    button.onclick = () => choose(item);
    setText(button.firstChild, labelOf(item));
  });
}

async function refreshList(list, counts, fetchReadings) {
  if (fetched.get(list) === JSON.stringify(counts) || isInUse(list)) return;
  showReadings(list, await fetchReadings(), list === $("review"));
  fetched.set(list, JSON.stringify(counts));
}

function describe({ state, cause, pictures, dropped, unmatched }) {
  const counts = `${counted(pictures, "picture")}, ${dropped} dropped`;
  return [state, cause, unmatched && "does not match the reference", counts].filter(Boolean).join(" · ");
}

function showCamera(cameras, camera, field) {
  const labelOfCamera = ({ name, state }) => (state === "alive" ? name : `${name} (${state})`);
  const labelOfField = ({ name, latest }) => (latest ? `${name}: ${latest.text || "blank"}` : name);
  showChoices($("cameras"), cameras, camera, labelOfCamera, ({ name }) => ((chosen.camera = name), editField()));
  showChoices($("fields"), camera.fields, field, labelOfField, (each) => ((chosen.field = each.name), editField(each)));
  setText($("caption"), describe(camera));
}

async function poll() {
  const { cameras, review, run, rewards } = await call("stats");
  if (!cameras) throw new Error("this server has no cameras");
  const camera = pick(cameras, chosen.camera), field = pick(camera.fields, chosen.field);
  const doubts = cameras.flatMap(({ fields }) => fields.map((each) => each.unsure + each.implausible));
  const ask = async (name) => (await call(name, { camera: camera.name, field: field?.name })).readings;
  showCamera(cameras, camera, field);
  setText($("waiting"), review ? `${counted(review, "reading")} waiting` : "");
  await showPicture(camera, await call("snapshot", { camera: camera.name }));
  await refreshList($("history"), [run, camera.name, field?.name, field?.readings], () => (field ? ask("history") : []));
  await refreshList($("review"), [run, review, doubts, rewards.received], () => ask("review"));
  return `Watching ${counted(cameras.length, "camera")}`;
}

await keepPolling(poll, POLL_MS);
