// The chosen answer, layer by layer: its binary input, the cells that fired, and the output.
import { $, bytesOf, call, grouped, paint, paintFrame, percent, server, setText } from "./common.js";

const GLOW = [255, 194, 71];
let wanted, shown, isAsking = false;

function paintCells(bits, count) {
  const height = Math.ceil(Math.sqrt(count / 2)), width = Math.ceil(count / height);
  const fired = new Uint8Array(width * height).map((_, cell) => (bits[cell >> 3] >> (cell & 7)) & 1);
  paint($("cells"), fired, width, height, { most: 1, light: GLOW });
}

function show(answer, { input, cells, active }) {
  const { levels, edges, cells: count } = server.hello.network;
  // A pixel is on in at most two of the eight edge planes.
  paintFrame($("input"), bytesOf(input), { most: Number(levels) - (Number(edges) ? 6 : 0) });
  paintCells(bytesOf(cells), Number(count));
  setText($("fired"), `${grouped(active)} of ${grouped(Number(count))} cells fired`);
  setText($("answer"), answer.answer);
  $("answer").classList.toggle("long", [...answer.answer].length > 2);
  setText($("confidence"), `${percent(answer.confidence)} sure`);
}

function showNothing() {
  for (const canvas of [$("input"), $("cells")]) canvas.width += 0;
  setText($("fired"), "Kenyon cells");
  setText($("answer"), "");
  setText($("confidence"), "Answer");
}

/** One request at a time, and then only for the newest wish. */
export async function lookInside(answer) {
  wanted = answer;
  if (isAsking) return;
  isAsking = true;
  while (shown !== wanted) {
    shown = wanted;
    const reply = shown && (await call("cells", { frame: shown.frame }).catch(() => null));
    if (reply) show(shown, reply);
    else showNothing();
  }
  isAsking = false;
}
