// The four places that a picture can come from. All are read by the server.
import { $, bytesOf, call, complain, element, fileOf, paint, server, setText, sleep } from "./common.js";
import { clearPad, hasSeveral, inkBox, isBlank, onStroke } from "./pad.js";
import { isJudged, scene, showAnswers } from "./scene.js";

const CAMERA_PAUSE_MS = 60, WATCH_PAUSE_MS = 150, RETRY_MS = 1000, SHOWN_SIDE = 1600;
const SHEET_COLUMNS = 6, SHEET_GAP = 12;
const GREYS = { dark: [0, 0, 0] };

const pad = $("pad"), picture = $("picture");
let mode, photo, isPaused = false;
let turn = 0; // whatever began in an earlier turn is dropped when it ends

export const currentMode = () => mode;
const hint = (text) => setText($("hint"), text);

function showNothing(text) {
  picture.width += 0;
  scene.chosen = 0;
  showAnswers([], pad);
  hint(text);
}

/** Runs `read`, which gives a function that shows what it has read. */
function readOnce(read) {
  const mine = ++turn;
  complain("");
  scene.reading = read().then(
    (show) => mine === turn && show(),
    (cause) => mine === turn && (showNothing(""), complain(`Not read: ${cause.message}.`)),
  );
}

/** The same over and over, until the mode changes. */
async function readOnAndOn(read, pause) {
  for (const mine = turn; mine === turn; await sleep(pause)) {
    if (isPaused || document.hidden) continue;
    try {
      const show = await read();
      if (mine === turn && !isPaused) show();
    } catch (cause) {
      if (mine === turn) showNothing(`Not read: ${cause.message}.`);
      await sleep(RETRY_MS);
    }
  }
}

function setPaused(value) {
  isPaused = value;
  $("pause").ariaPressed = String(value);
}

/** `source` is anything that a canvas can draw. */
function showPicture(source, answers, readings) {
  const scale = Math.min(1, SHOWN_SIDE / Math.max(source.width, source.height));
  picture.width = Math.ceil(source.width * scale);
  picture.height = Math.ceil(source.height * scale);
  picture.classList.toggle("coarse", picture.width < 256);
  picture.getContext("2d").drawImage(source, 0, 0, picture.width, picture.height);
  hint("");
  showAnswers(answers, source, "No digits found.", readings);
}

function copyOf(source, width, height) {
  const copy = element("canvas", { width, height });
  copy.getContext("2d").drawImage(source, 0, 0, width, height);
  return copy;
}

// --- Draw ---

async function readDrawing() {
  if (isBlank()) return () => showNothing("Draw a digit, a number, or a symbol of your own.");
  const isOne = $("whole").checked || !hasSeveral(), box = inkBox();
  const { answers, readings } = await call(isOne ? "symbol" : "picture", await fileOf(pad));
  if (isOne) answers[0].box = box;
  const empty = "No digits found. If this is one symbol, tick “One symbol”.";
  return () => showAnswers(answers, pad, empty, isOne ? undefined : readings);
}

onStroke.start = () => {
  if (isJudged()) clearPad();
  turn++;
  showNothing("");
};
onStroke.end = () => mode === "draw" && readOnce(readDrawing);

// --- Photo ---

async function isReadByServer(file) {
  const start = String.fromCharCode(...new Uint8Array(await file.slice(0, 4).arrayBuffer()));
  return /^(\x89PNG|\xff\xd8|BM|P[1-7])/.test(start);
}

/** The file goes as it is if the server knows its kind, so that it is decoded as in `read`. */
async function readPhoto() {
  if (!photo) return () => showNothing("Drop a photo of digits here, paste one, or choose one.");
  const file = photo, most = server.hello.limits.bytes;
  if (file.size > most) throw new Error(`a file may have ${most >> 20} MiB at most`);
  let sent = file, image;
  if (!(await isReadByServer(file))) {
    image = await createImageBitmap(file).catch(() => {
      throw new Error("that file is not a picture that this browser can read");
    });
    sent = await fileOf(copyOf(image, image.width, image.height));
  }
  await call("watch"); // so that the server keeps a copy, in case the browser cannot show the file
  const { answers, readings } = await call("picture", sent);
  image ??= await createImageBitmap(file).catch(() => null);
  if (image) return () => showPicture(image, answers, readings);
  const seen = await call("watch");
  return () => showWatched({ answers, readings, picture: seen.picture });
}

function takePhoto(file) {
  if (!file) return;
  if (!canSend()) return complain("This server can only be watched.");
  photo = file;
  setMode("photo");
}

// --- Camera ---

const video = element("video", { muted: true, playsInline: true });

function stopCamera() {
  video.srcObject?.getTracks().forEach((track) => track.stop());
  video.srcObject = null;
}

async function readCamera() {
  if (!video.srcObject.active) throw new Error("the camera has stopped");
  const still = copyOf(video, video.videoWidth, video.videoHeight);
  const { answers, readings } = await call("picture", await fileOf(still, "image/jpeg", 0.9));
  return () => showPicture(still, answers, readings);
}

async function startCamera() {
  const mine = turn;
  showNothing("Waiting for the camera…");
  try {
    const wish = { video: { facingMode: "environment", width: { ideal: 1280 } } };
    const stream = await navigator.mediaDevices.getUserMedia(wish);
    if (mine !== turn) return stream.getTracks().forEach((track) => track.stop());
    video.srcObject = stream;
    await video.play();
  } catch (cause) {
    if (mine === turn) showNothing(`The camera cannot be used: ${cause.message}.`);
    return;
  }
  if (mine === turn) readOnAndOn(readCamera, CAMERA_PAUSE_MS);
}

// --- Watch ---

/** Frames that came without a picture are laid out as one. */
function sheetOf(answers) {
  const [width, height] = [server.hello.network.width, server.hello.network.height].map(Number);
  const across = width + SHEET_GAP, down = height + SHEET_GAP;
  const rows = Math.max(4, Math.ceil(answers.length / SHEET_COLUMNS));
  const sheet = element("canvas", { width: SHEET_COLUMNS * across + SHEET_GAP, height: rows * down + SHEET_GAP });
  const context = sheet.getContext("2d"), frame = element("canvas", {});
  context.fillRect(0, 0, sheet.width, sheet.height);
  answers.forEach((answer, place) => {
    answer.row = Math.floor(place / SHEET_COLUMNS);
    const x = SHEET_GAP + (place % SHEET_COLUMNS) * across, y = SHEET_GAP + answer.row * down;
    context.drawImage(paint(frame, bytesOf(answer.frame), width, height, GREYS), x, y);
    answer.box = [x, y, width, height];
  });
  return sheet;
}

function showWatched({ answers, readings, picture: seen }) {
  if (!seen) return showPicture(sheetOf(answers), answers);
  const [height, width] = seen.shape, scale = width / seen.width;
  for (const answer of answers) answer.box &&= answer.box.map((length) => length * scale);
  showPicture(paint(element("canvas", {}), bytesOf(seen.pixels), width, height, GREYS), answers, readings);
}

function startWatching() {
  let shown;
  showNothing(
    server.about.server
      ? "Waiting for the server's next frame…"
      : "This page is the only source of frames. To watch a server, use kenyon view --connect.",
  );
  readOnAndOn(async () => {
    const seen = await call("watch");
    const news = `${seen.picture?.number} ${seen.answers.map((answer) => answer.id)}`;
    return () => {
      if (news !== shown && (seen.picture || seen.answers.length)) showWatched(seen);
      shown = news;
    };
  }, WATCH_PAUSE_MS);
}

// --- Choosing ---

/** Exact mode has one ordered source, and a server that reads its own takes no other. */
export const canSend = () => server.hello.mode !== "exact" && !server.hello.has_source;

function readAgain() {
  if (mode === "draw" || mode === "photo") readOnce(mode === "draw" ? readDrawing : readPhoto);
}

export function setMode(name) {
  const isStream = name === "camera" || name === "watch";
  mode = name;
  turn++;
  stopCamera();
  setPaused(false);
  complain("");
  showNothing("");
  scene.hold = () => isStream && server.hello.mode !== "exact" && setPaused(true);
  scene.isStill = () => !isStream || isPaused || server.hello.mode === "exact";
  for (const each of document.querySelectorAll("[data-modes]"))
    each.hidden = !each.dataset.modes.split(" ").includes(name);
  $("modes").querySelector(`[value=${name}]`).checked = true;
  $("reading").ariaLive = isStream ? "off" : "polite";
  setText($("origin"), name === "photo" ? (photo?.name ?? "") : "");
  ({ camera: startCamera, watch: startWatching })[name]?.();
  readAgain();
}

$("modes").onchange = (event) => setMode(event.target.value);
$("again").onclick = $("whole").onchange = readAgain;
$("pause").onclick = () => setPaused(!isPaused);
$("choose").onclick = () => $("file").click();

$("clear").onclick = () => {
  clearPad();
  readAgain();
};

$("file").onchange = ({ target }) => {
  takePhoto(target.files[0]);
  target.value = "";
};

document.onpaste = (event) => takePhoto(event.clipboardData.files[0]);
document.ondragleave = () => $("easel").classList.remove("welcoming");

document.ondragover = (event) => {
  event.preventDefault();
  $("easel").classList.add("welcoming");
};

document.ondrop = (event) => {
  event.preventDefault();
  $("easel").classList.remove("welcoming");
  takePhoto(event.dataTransfer.files[0]);
};
