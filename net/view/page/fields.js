// The fields over a camera's picture: drawing one, moving its corners, and saving it to the file.
import { $, bytesOf, call, complain, decodePicture, setText } from "./common.js";

const SVG = "http://www.w3.org/2000/svg", HANDLE = 0.012, IDENTITY = [1, 0, 0, 0, 1, 0, 0, 0, 1];

// Boxes are in the reference picture if there is one. `snapshot.map` leads from there to what is shown.
let camera, snapshot = { map: IDENTITY }, drag;

function project(m, [x, y]) {
  const scale = m[6] * x + m[7] * y + m[8];
  return [(m[0] * x + m[1] * y + m[2]) / scale, (m[3] * x + m[4] * y + m[5]) / scale];
}

/** The adjugate, which for a homography is as good as the inverse. */
const inverse = ([a, b, c, d, e, f, g, h, i]) => [
  e * i - f * h, c * h - b * i, b * f - c * e,
  f * g - d * i, a * i - c * g, c * d - a * f,
  d * h - e * g, b * g - a * h, a * e - b * d,
];

function cornersOf(box) {
  const [x, y, width, height] = box;
  if (box.length === 4) return [[x, y], [x + width, y], [x + width, y + height], [x, y + height]];
  return box.length === 8 ? [0, 2, 4, 6].map((at) => box.slice(at, at + 2)) : [];
}

function boxOf(corners) {
  const [x, y, right, , , bottom] = corners, upright = [x, y, right - x, bottom - y];
  return right > x && bottom > y && `${cornersOf(upright)}` === `${corners}` ? upright : corners;
}

const typedBox = () => $("field-box").value.split(/[\s,]+/).filter(Boolean).map(Number);
const shownCorners = (box) => cornersOf(box).map((corner) => project(snapshot.map, corner));

function shape(tag, attributes) {
  const made = document.createElementNS(SVG, tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  return made;
}

function drawOutlines() {
  const draft = shownCorners(typedBox()).filter((corner) => corner.every(Number.isFinite));
  $("outlines").replaceChildren(
    ...(camera?.fields ?? []).map(({ corners }) => shape("polygon", { points: shownCorners(corners).join(" ") })),
    shape("polygon", { points: draft.join(" "), class: "draft" }),
    ...draft.map(([cx, cy]) => shape("circle", { cx, cy, r: (HANDLE / 2) * (snapshot.width ?? 0) })),
  );
}

export async function showPicture(described, taken) {
  const picture = taken.picture && (await decodePicture(taken.picture)), canvas = $("picture");
  [camera, snapshot] = [described, taken];
  Object.assign(canvas, { width: taken.width, height: taken.height });
  if (picture) canvas.getContext("2d").drawImage(picture, 0, 0);
  $("sheet").hidden = !picture;
  $("sheet").style.setProperty("--shape", taken.width / taken.height);
  $("outlines").setAttribute("viewBox", `0 0 ${taken.width} ${taken.height}`);
  $("follow").hidden = camera.has_reference || !camera.fields.length;
  $("remove-field").hidden = !camera.fields.some(({ name }) => name === $("field-name").value);
  setText($("hint"), picture ? "" : "No picture has come yet.");
  drawOutlines();
}

/** Without a field, it empties the form. */
export function editField(field) {
  $("field-name").value = field?.name ?? "";
  $("field-box").value = field ? boxOf(field.corners).join(", ") : "";
  $("field-pattern").value = field?.pattern ?? "";
  drawOutlines();
}

// --- Drawing ---

function pointOf({ clientX, clientY }) {
  const { left, top, width, height } = $("outlines").getBoundingClientRect();
  const within = (share) => Math.max(0, Math.min(1, share));
  return [within((clientX - left) / width) * snapshot.width, within((clientY - top) / height) * snapshot.height];
}

$("outlines").onpointerdown = (event) => {
  const start = pointOf(event), corners = shownCorners(typedBox());
  const isNear = ([x, y]) => Math.hypot(x - start[0], y - start[1]) < HANDLE * snapshot.width;
  drag = { start, corners, held: corners.findIndex(isNear) };
  $("outlines").setPointerCapture(event.pointerId);
};

$("outlines").onpointermove = (event) => {
  if (!drag) return;
  const [x, y] = pointOf(event), [left, top] = drag.start;
  if (drag.held >= 0) drag.corners[drag.held] = [x, y];
  else drag.corners = cornersOf([Math.min(x, left), Math.min(y, top), Math.abs(x - left), Math.abs(y - top)]);
  const corners = drag.corners.flatMap((corner) => project(inverse(snapshot.map), corner));
  $("field-box").value = boxOf(corners.map(Math.round)).join(", ");
  drawOutlines();
};

$("outlines").onlostpointercapture = () => {
  drag = undefined;
  if (!$("field-name").value) $("field-name").focus();
};

$("field-box").oninput = drawOutlines;

// --- Saving ---

function save(change, ...picture) {
  const body = new Blob([JSON.stringify({ camera: camera.name, ...change }), ...picture]);
  return call("edit", body).then(
    () => (complain(""), editField()),
    (cause) => complain(`Not saved: ${cause.message}.`),
  );
}

$("editor").onsubmit = (event) => {
  event.preventDefault();
  save({ field: $("field-name").value, box: typedBox(), pattern: $("field-pattern").value.trim() });
};
$("remove-field").onclick = () => save({ field: $("field-name").value, remove: true });
$("follow").onclick = () => save({}, bytesOf(snapshot.picture ?? ""));
