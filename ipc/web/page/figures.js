// States, rates, latency and drops, as people read them.

import { html, say, svg } from "./dom.js";
import { cameraStatus, model, pipelineStatus } from "./model.js";

const TREND_SECONDS = 60;

/** @param {number} value */
function rounded(value) {
  return value.toLocaleString("en", { maximumFractionDigits: value < 10 ? 1 : 0 });
}

/** @param {number} microseconds */
function duration(microseconds) {
  return microseconds < 1000 ? `${rounded(microseconds)} µs` : `${rounded(microseconds / 1000)} ms`;
}

/** @param {(Size & { format: string }) | null | undefined} mode */
export function describeMode(mode) {
  return mode ? `${mode.width}×${mode.height} ${mode.format}` : "";
}

/**
 * Why there is no picture, or what is wrong despite one.
 * @param {string} camera
 * @param {string} pipeline May be empty.
 */
export function describeTrouble(camera, pipeline) {
  const troubled = [cameraStatus(camera), pipelineStatus(pipeline)].find(
    (one) => one && one.reason,
  );
  const reason = (troubled && troubled.reason) || "";
  return reason.charAt(0).toUpperCase() + reason.slice(1);
}

/**
 * @param {HTMLElement} pill
 * @param {Health | undefined} health
 */
export function showState(pill, health) {
  const state = health ? health.state : "unknown";
  pill.className = `pill ${state}`;
  say(pill, state);
}

/** @typedef {{ label: string, value: number, text: string, note: string }} Reading */

/**
 * @param {CameraStatus} camera
 * @param {PipelineStatus | undefined} pipeline
 * @returns {Reading[]}
 */
function read(camera, pipeline) {
  const { fps } = pipeline || camera;
  const drops = Object.entries({ ...camera.dropped, ...(pipeline && pipeline.dropped) });
  const lost = drops.reduce((sum, [, count]) => sum + count, 0);
  const causes = drops
    .filter(([, count]) => count > 0)
    .map(([cause, count]) => `${rounded(count)} ${cause.replace("_", " ")}`);
  const rate = {
    label: "Rate",
    value: fps,
    text: `${rounded(fps)} fps`,
    note: `camera ${rounded(camera.fps)}`,
  };
  const dropped = {
    label: "Dropped",
    value: lost,
    text: rounded(lost),
    note: causes.join(", ") || "none",
  };
  if (!pipeline) {
    return [rate, dropped];
  }
  const { p50, p99 } = pipeline.latency_us;
  const { coverage } = pipeline;
  return [
    rate,
    {
      label: "Latency",
      value: p50,
      text: fps > 0 ? duration(p50) : "–",
      note: fps > 0 ? `p99 ${duration(p99)}` : "",
    },
    { label: "Mask", value: coverage, text: `${rounded(100 * coverage)}%`, note: "of the frame" },
    dropped,
  ];
}

/** @param {number[]} values */
function trend(values) {
  const top = Math.max(...values) * 1.1 || 1;
  const start = TREND_SECONDS - values.length + 1;
  const points = values.map((value, index) => `${start + index},${1 - value / top}`);
  return svg(
    "svg",
    { viewBox: `1 0 ${TREND_SECONDS - 1} 1`, preserveAspectRatio: "none", "aria-hidden": "true" },
    svg("polygon", { points: `${start},1 ${points.join(" ")} ${TREND_SECONDS},1` }),
    svg("polyline", { points: points.join(" ") }),
  );
}

export class Figures {
  /**
   * @param {string} camera
   * @param {string} pipeline May be empty.
   * @param {boolean} hasTrends
   */
  constructor(camera, pipeline, hasTrends) {
    this.camera = camera;
    this.pipeline = pipeline;
    this.hasTrends = hasTrends;
    this.element = html("dl", { class: "figures" });
    /** @type {Reading[][]} One for each of the newest statuses. */
    this.history = [];
    /** @type {Status | null} */
    this.status = null;
  }

  refresh() {
    if (this.status === model.status) {
      return;
    }
    this.status = model.status;
    const camera = cameraStatus(this.camera);
    const readings = camera ? read(camera, pipelineStatus(this.pipeline)) : [];
    const comparable = this.history.filter((past) => past.length === readings.length);
    this.history = [...comparable, readings].slice(-TREND_SECONDS);
    this.element.replaceChildren(...readings.map((reading, index) => this.figure(reading, index)));
  }

  /**
   * @param {Reading} reading
   * @param {number} index
   */
  figure({ label, text, note }, index) {
    const figure = html("div", { title: note }, html("dt", {}, label), html("dd", {}, text));
    if (this.hasTrends) {
      const values = this.history.map((past) => past[index].value);
      figure.append(
        html("dd", { class: "note" }, note),
        html("dd", { class: "trend" }, trend(values)),
      );
    }
    return figure;
  }
}
