// What all parts of the page share. Text from outside only ever becomes text nodes.

export const $ = (id) => document.getElementById(id);

/** The last replies to `about` and `hello`. */
export const server = { about: null, hello: null };

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** Leaves the same text alone, which a screen reader would say again. */
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

export const sleep = (ms) => new Promise((wake) => setTimeout(wake, ms));
export const grouped = (number) => number.toLocaleString("en");
export const counted = (number, noun) => `${grouped(number)} ${noun}${number === 1 ? "" : "s"}`;
export const percent = (share) => `${Math.round(100 * share)}%`;
export const complain = (text) => setText($("fault"), text);

/** `body` is a picture's file, or the operation's keys. Throws the cause of a refusal. */
export async function call(name, body = {}) {
  let reply;
  try {
    const sent = body instanceof Blob ? body : JSON.stringify(body);
    reply = await (await fetch(`api/${name}`, { method: "POST", body: sent })).json();
  } catch {
    throw new Error("kenyon view does not reply");
  }
  if (reply.error && !reply.status) throw new Error(reply.error);
  return reply;
}

export function bytesOf(base64) {
  const text = atob(base64), bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return bytes;
}

export const decodePicture = (base64) => createImageBitmap(new Blob([bytesOf(base64)]));

/** `poll` gives the words for a connection that works. */
export async function keepPolling(poll, pause) {
  for (; ; await sleep(pause)) {
    let isLost = false;
    const text = await poll().catch((cause) => ((isLost = true), `Not connected: ${cause.message}. Trying again…`));
    setText($("link"), text);
    $("link").classList.toggle("lost", isLost);
  }
}

const NIGHT = [13, 21, 29];

/** Paints values from 0 to `most` as shades from `dark` to `light`. */
export function paint(canvas, values, width, height, shades = {}) {
  const { most = 255, dark = NIGHT, light = [255, 255, 255] } = shades;
  const image = new ImageData(width, height), pixels = image.data.fill(255);
  for (let at = 0; at < width * height; at++)
    for (let c = 0; c < 3; c++)
      pixels[4 * at + c] = dark[c] + ((light[c] - dark[c]) * values[at]) / most;
  Object.assign(canvas, { width, height }).getContext("2d").putImageData(image, 0, 0);
  return canvas;
}

export function paintFrame(canvas, bytes, shades) {
  const { width, height } = server.hello.network;
  return paint(canvas, bytes, Number(width), Number(height), shades);
}

export const fileOf = (canvas, ...format) => new Promise((take) => canvas.toBlob(take, ...format));
