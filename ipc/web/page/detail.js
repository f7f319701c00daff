// One pipeline, or a camera that has none: its picture, its figures and the editor.

import { html, say } from "./dom.js";
import { Editor } from "./editor.js";
import { choiceControl } from "./fields.js";
import { Figures, describeMode, describeTrouble, showState } from "./figures.js";
import { cameraStatus, configAt, isPagePipeline, model, pipelineStatus } from "./model.js";
import { Panel } from "./panel.js";
import { Stage } from "./stage.js";

const FPS = 30;
const RESULTS_PERIOD_MS = 250;
const MOST_RESULTS_CHARACTERS = 4000;

// The width that is asked for changes in steps, so that resizing seldom restarts the stream.
const WIDTH_STEP = 320;

/** @type {import("./fields.js").Field} */
const SOURCE = {
  key: "source",
  label: "Show",
  choices: [
    [false, "Result"],
    [true, "Whole picture"],
  ],
};

/** @type {Record<string, string>} */
const HINTS = {
  polygon: "Click each corner. Click the first again, or press Enter, to finish.",
  box: "Drag across the picture. Escape cancels.",
  corners:
    "Drag the shape or a corner. Drag an edge's dot to add a corner; right-click one to remove it.",
  selected: "Drag the shape or a corner. The arrow keys move it by a pixel.",
};

/** @implements {View} */
export class Detail {
  /**
   * @param {string} camera
   * @param {string} pipeline May be empty.
   * @param {(wish: Wish) => void} want
   */
  constructor(camera, pipeline, want) {
    this.camera = camera;
    this.pipeline = pipeline;
    this.want = want;
    this.prefersWhole = !pipeline;
    this.resultsShownAt = 0;
    this.resultsTimer = 0;
    this.editor = new Editor(camera, pipeline, () => this.noteEditing());
    this.stage = new Stage(camera, this.editor, () => this.showResults());
    this.panel = new Panel(camera, this.editor);
    this.figures = new Figures(camera, pipeline, true);
    this.pill = html("span");
    this.source = html("span", { class: "quiet" });
    this.hint = html("p", { class: "hint quiet", "aria-live": "polite" });
    this.results = html("dl", { class: "card results", "aria-label": "Results", hidden: true });
    this.undo = html("button", { click: () => this.editor.undo() }, "Undo");
    this.chooser = choiceControl(SOURCE, (value) => {
      this.prefersWhole = Boolean(value);
      this.refresh();
    });
    const tint = html("input", {
      type: "checkbox",
      role: "switch",
      checked: true,
      change: ({ target }) => this.stage.element.classList.toggle("untinted", !target.checked),
    });
    this.tinting = html("label", { class: "tinting" }, tint, "Mask");
    this.element = this.layOut();
    this.listening = new AbortController();
    const { signal } = this.listening;
    addEventListener("keydown", (event) => this.pressKey(event), { signal });
    addEventListener("resize", () => this.refresh(), { signal });
  }

  layOut() {
    const title = html(
      "div",
      { class: "title" },
      html("a", { href: "#/", class: "back", "aria-label": "All pipelines" }, "‹"),
      html("h1", {}, this.pipeline || this.camera),
      this.pill,
      this.source,
    );
    return html(
      "div",
      { class: "detail" },
      html("div", { class: "bar" }, title, this.chooser.element, this.tinting, this.undo),
      html("div", { class: "viewer" }, this.stage.element, this.hint),
      html("aside", {}, this.panel.element),
      html("div", { class: "readings" }, this.figures.element, this.results),
    );
  }

  /** Whether the pipeline's frames are the camera's, as they come. */
  isPlain() {
    const pipeline = configAt(`/pipelines/${this.pipeline}`);
    const keepsAll = pipeline && (!pipeline.mask || pipeline.outside === "keep");
    return keepsAll && (pipeline.ops || []).length === 0;
  }

  showsWhole() {
    return this.prefersWhole && !model.isReadOnly && !this.isPlain();
  }

  /** Nobody can draw on a result that is mostly black. */
  noteEditing() {
    if (this.editor.tool) {
      this.prefersWhole = true;
      this.stage.element.scrollIntoView({ block: "nearest" });
    }
    this.refresh();
  }

  describeEditing() {
    const { tool } = this.editor;
    const selected = this.stage.gestures.selected();
    if (tool) {
      return HINTS[tool.type] || HINTS.box;
    }
    if (selected) {
      return selected.step.type === "polygon" ? HINTS.corners : HINTS.selected;
    }
    if (!model.isConnected) {
      return "";
    }
    return model.isReadOnly ? "This page is read-only." : "Changes take effect at once.";
  }

  /** A tint over every pixel tells nothing. */
  chooseLayers() {
    const { element, screen } = this.stage;
    this.tinting.hidden = this.editor.entries("mask").length === 0;
    element.classList.toggle("maskless", this.tinting.hidden);
    if (model.cameraFault) {
      screen.wipe();
    }
  }

  refresh() {
    const { editor, stage } = this;
    const camera = cameraStatus(this.camera);
    const mode = describeMode(camera && camera.granted);
    editor.checkSelection();
    showState(this.pill, pipelineStatus(this.pipeline) || camera);
    say(this.source, [this.pipeline && this.camera, mode].filter(Boolean).join(" · "));
    say(this.hint, this.describeEditing());
    this.undo.hidden = model.isReadOnly;
    this.undo.disabled = !editor.canEdit || editor.history.length === 0;
    this.chooser.element.hidden = model.isReadOnly || !this.pipeline || this.isPlain();
    this.chooser.show(this.showsWhole());
    this.figures.refresh();
    this.panel.refresh();
    this.chooseLayers();
    stage.refresh(model.cameraFault || describeTrouble(this.camera, this.pipeline));
    const room = /** @type {HTMLElement} */ (stage.element.parentElement).clientWidth;
    this.want({
      pipelines: this.pipeline ? [this.pipeline] : [],
      camera: this.showsWhole() ? this.camera : undefined,
      masks: true,
      width: WIDTH_STEP * Math.max(Math.ceil((room * devicePixelRatio) / WIDTH_STEP), 1),
      fps: FPS,
    });
  }

  /** @param {Frame} frame */
  show(frame) {
    if (frame.pipeline === this.pipeline || isPagePipeline(frame.pipeline)) {
      this.stage.screen.show(frame);
    }
  }

  /** Results tell of pixels too, so they are wiped with the mask. */
  showResults() {
    const frame = this.stage.screen.shown.mask;
    const wait = this.resultsShownAt + RESULTS_PERIOD_MS - performance.now();
    clearTimeout(this.resultsTimer);
    if (frame && wait > 0) {
      this.resultsTimer = setTimeout(() => this.showResults(), wait);
      return;
    }
    this.resultsShownAt = performance.now();
    const entries = Object.entries((frame && frame.results) || {});
    this.results.hidden = entries.length === 0;
    this.results.replaceChildren(
      ...entries.flatMap(([name, value]) => {
        const text = JSON.stringify(value).slice(1, -1).replace(/"/g, "").replace(/[:,]/g, "$& ");
        return [html("dt", {}, name), html("dd", {}, text.slice(0, MOST_RESULTS_CHARACTERS))];
      }),
    );
  }

  /** @param {KeyboardEvent} event */
  pressKey(event) {
    const isTaken =
      event.target instanceof Element && event.target.closest("input, select, dialog");
    if (!isTaken && this.stage.gestures.pressKey(event)) {
      event.preventDefault();
    }
  }

  close() {
    clearTimeout(this.resultsTimer);
    this.listening.abort();
    this.editor.onChange = () => {};
    this.stage.close();
  }
}
