// The five stages over the last few seconds, and which of them sets the pace.
import { $, grouped, percent, setText } from "./common.js";

const WINDOW_SECONDS = 3, BUSY = 0.5;
const short = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
let history = [];

function measure(stats) {
  history = history.filter(({ run }) => run === stats.run);
  while (history.length > 1 && history[1].seconds < stats.seconds - WINDOW_SECONDS) history.shift();
  const then = history[0] ?? stats, seconds = stats.seconds - then.seconds || 1;
  history.push(stats);
  const spent = (list, place, key) => Math.max(0, stats[list][place][key] - then[list][place][key]) / seconds;
  const workers = (stats.worker_stages ?? []).map(({ name }, place) => ({
    name,
    busy: Math.min(1, spent("worker_stages", place, "working")),
    threads: spent("worker_stages", place, "thread_seconds"),
  }));
  const stages = stats.stages.map((stage, place) => ({
    ...stage,
    rate: spent("stages", place, "frames"),
    busy: Math.min(1, spent("stages", place, "working")),
  }));
  stages[0].busy = Math.max(stages[0].busy, ...workers.map(({ busy }) => busy)); // they work for the producer
  return { stages, workers };
}

function showWorkers(workers) {
  const parts = workers
    .filter(({ busy }) => busy > 0)
    .sort((a, b) => b.threads - a.threads)
    .map(({ name, busy, threads }) => `${name} ${percent(busy)} busy on ${(threads / busy).toFixed(1)} threads`);
  setText($("workers"), parts.length ? `Workers: ${parts.join(" · ")}` : "");
}

/** If no stage has much to do, all wait: for a reward in exact mode, and otherwise for frames. */
function bottleneckOf(stages, mode) {
  const busiest = stages.reduce((a, b) => (b.busy > a.busy ? b : a)), reward = stages.at(-1);
  if (busiest.busy >= BUSY) return [busiest, "It is the busiest stage."];
  if (mode === "exact" && reward.queued) return [reward, "The stream is waiting for rewards."];
  return [stages[0], "The other stages are waiting for frames."];
}

function showStage(card, stage, reason) {
  const part = (name) => card.querySelector(`.${name}`);
  setText(part("name"), stage.name);
  setText(part("mark"), reason ? "bottleneck" : "");
  setText(part("rate"), short.format(Math.round(10 * stage.rate) / 10));
  setText(part("busy"), percent(stage.busy));
  setText(part("queue"), short.format(stage.queued));
  setText(part("dropped"), short.format(stage.dropped));
  part("queue").title = `${grouped(stage.queued)} of ${grouped(stage.room)}`;
  part("busy-bar").style.width = percent(stage.busy);
  part("queue-bar").style.width = percent(Math.min(1, stage.queued / stage.room));
  card.title = reason;
  card.classList.toggle("bottleneck", Boolean(reason));
}

export function showStages(stats) {
  const { stages, workers } = measure(stats), [slowest, reason] = bottleneckOf(stages, stats.mode);
  const cards = $("stages").children;
  while (cards.length < stages.length) $("stages").append($("stage").content.cloneNode(true));
  stages.forEach((stage, place) => showStage(cards[place], stage, stage === slowest ? reason : ""));
  showWorkers(workers);
}
