// Every pipeline as a live tile. Only the tiles in sight are sent frames.

import { html, say } from "./dom.js";
import { Figures, describeMode, describeTrouble, showState } from "./figures.js";
import { cameraNames, cameraStatus, isSame, model, pipelineStatus, pipelinesOf } from "./model.js";
import { Screen } from "./screen.js";

const TILE_FPS = 10;
const TILE_WIDTH = 480;
const MOST_LIVE_TILES = 64;
const SCROLL_PAUSE_MS = 100;

class Tile {
  /**
   * @param {string} camera
   * @param {string} pipeline Empty for a camera that has none.
   */
  constructor(camera, pipeline) {
    this.camera = camera;
    this.pipeline = pipeline;
    this.isInSight = false;
    this.screen = new Screen(camera, () => {});
    this.figures = new Figures(camera, pipeline, false);
    this.trouble = html("p", { class: "trouble" });
    this.source = html("p", { class: "quiet" });
    this.pill = html("span");
    this.element = html(
      "a",
      { class: "tile card", href: `#/${pipeline ? "pipeline" : "camera"}/${pipeline || camera}` },
      html("div", { class: "window" }, this.screen.picture, this.trouble),
      html("div", { class: "caption" }, html("h2", {}, pipeline || camera), this.pill, this.source),
      this.figures.element,
    );
  }

  refresh() {
    const camera = cameraStatus(this.camera);
    const pipeline = pipelineStatus(this.pipeline);
    const mode = describeMode(pipeline ? pipeline.output : camera && camera.granted);
    const trouble = describeTrouble(this.camera, this.pipeline);
    showState(this.pill, camera && camera.state !== "streaming" ? camera : pipeline || camera);
    say(this.source, [this.pipeline ? this.camera : "camera", mode].filter(Boolean).join(" · "));
    say(this.trouble, trouble || (this.pipeline ? "" : "No pipeline reads this camera."));
    this.figures.refresh();
  }
}

function emptyNotice() {
  return html(
    "div",
    { class: "card empty" },
    html("h1", {}, "No cameras yet"),
    html(
      "p",
      {},
      html("code", {}, "frisketctl cameras"),
      " lists this host's, with a config to paste.",
    ),
  );
}

/** @implements {View} */
export class Overview {
  /** @param {(wish: Wish) => void} want */
  constructor(want) {
    this.want = want;
    this.element = html("div", { class: "tiles" });
    /** @type {Tile[]} */
    this.tiles = [];
    /** @type {string[][] | null} The camera and pipeline of each tile. */
    this.subjects = null;
    this.timer = 0;
    this.observer = new IntersectionObserver((entries) => this.noteSight(entries), {
      rootMargin: "200px",
    });
  }

  refresh() {
    const subjects = cameraNames().flatMap((camera) => {
      const pipelines = pipelinesOf(camera);
      return (pipelines.length > 0 ? pipelines : [""]).map((pipeline) => [camera, pipeline]);
    });
    if (model.isConnected && !isSame(subjects, this.subjects)) {
      this.close();
      this.subjects = subjects;
      this.tiles = subjects.map(([camera, pipeline]) => new Tile(camera, pipeline));
      const elements = this.tiles.map((tile) => tile.element);
      elements.forEach((element) => this.observer.observe(element));
      this.element.replaceChildren(...(elements.length > 0 ? elements : [emptyNotice()]));
    }
    this.tiles.forEach((tile) => tile.refresh());
  }

  /** @param {IntersectionObserverEntry[]} entries */
  noteSight(entries) {
    const sights = new Map(entries.map((entry) => [entry.target, entry.isIntersecting]));
    for (const tile of this.tiles.filter(({ element }) => sights.has(element))) {
      tile.isInSight = Boolean(sights.get(tile.element));
    }
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.askForFrames(), SCROLL_PAUSE_MS);
  }

  askForFrames() {
    const watched = this.tiles.filter((tile) => tile.isInSight && tile.pipeline);
    this.want({
      pipelines: watched.slice(0, MOST_LIVE_TILES).map((tile) => tile.pipeline),
      width: Math.ceil(TILE_WIDTH * Math.min(devicePixelRatio, 2)),
      fps: TILE_FPS,
    });
  }

  /** @param {Frame} frame */
  show(frame) {
    const tile = this.tiles.find(({ pipeline }) => pipeline === frame.pipeline);
    if (tile) {
      tile.screen.show(frame);
    }
  }

  close() {
    clearTimeout(this.timer);
    this.observer.disconnect();
    this.tiles.forEach((tile) => tile.screen.close());
  }
}
