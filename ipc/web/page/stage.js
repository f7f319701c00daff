// The large picture, with the mask and the shapes over it.

import { html, say, svg } from "./dom.js";
import { Gestures } from "./gestures.js";
import { cameraStatus, isSame } from "./model.js";
import { handles, outline } from "./outlines.js";
import { Screen } from "./screen.js";
import { clamp, cornersOf, isShape } from "./shapes.js";

// A point this near the edge, in the stage's pixels, is on it: a shape then leaves no sliver.
const EDGE_SNAP = 6;

/** @type {ListName[]} */
const LISTS = ["mask", "privacy"];

export class Stage {
  /**
   * @param {string} camera
   * @param {import("./editor.js").Editor} editor
   * @param {() => void} onFrame Called when a frame is drawn or wiped.
   */
  constructor(camera, editor, onFrame) {
    this.camera = camera;
    this.editor = editor;
    this.screen = new Screen(camera, () => {
      this.place();
      onFrame();
    });
    /** @type {Box} The part of the camera's picture that is shown. */
    this.area = { x: 0, y: 0, width: 16, height: 9 };
    this.overlay = svg("svg", { class: "overlay" });
    this.trouble = html("p", { class: "trouble", hidden: true });
    this.element = html(
      "div",
      { class: "stage" },
      this.screen.picture,
      this.screen.mask,
      this.trouble,
      this.overlay,
    );
    this.gestures = new Gestures(this, editor);
    this.observer = new ResizeObserver(() => this.redraw());
    this.observer.observe(this.element);
  }

  cameraSize() {
    const status = cameraStatus(this.camera);
    return status ? status.granted : null;
  }

  /** Fits the stage to the picture, and the mask to the stage. */
  place() {
    const { picture: frame, mask } = this.screen.shown;
    const size = frame || this.cameraSize();
    if (size) {
      this.element.style.setProperty("--aspect", String(clamp(size.width / size.height, 0.25, 8)));
      const area = frame ? frame.area : { x: 0, y: 0, width: size.width, height: size.height };
      if (!isSame(area, this.area)) {
        this.area = area;
        this.redraw();
      }
    }
    if (mask) {
      const { x, y, width, height } = mask.area;
      Object.assign(this.screen.mask.style, {
        left: `${(100 * (x - this.area.x)) / this.area.width}%`,
        top: `${(100 * (y - this.area.y)) / this.area.height}%`,
        width: `${(100 * width) / this.area.width}%`,
        height: `${(100 * height) / this.area.height}%`,
      });
    }
  }

  /**
   * From the camera's pixels to the stage's.
   * @param {Point} point
   * @returns {Point}
   */
  project([x, y]) {
    const { area, element } = this;
    return [
      ((x - area.x) / area.width) * element.clientWidth,
      ((y - area.y) / area.height) * element.clientHeight,
    ];
  }

  /**
   * In the camera's pixels.
   * @param {MouseEvent} event
   * @returns {Point}
   */
  pointOf(event) {
    const { left, top, width, height } = this.element.getBoundingClientRect();
    const share = (/** @type {number} */ along, /** @type {number} */ length) => {
      const isNearEdge = Math.min(along, length - along) < EDGE_SNAP;
      return isNearEdge ? Number(along > length / 2) : along / length;
    };
    return [
      this.area.x + this.area.width * share(event.clientX - left, width),
      this.area.y + this.area.height * share(event.clientY - top, height),
    ];
  }

  /**
   * In the stage's pixels.
   * @param {Point} first
   * @param {Point} second
   */
  distance(first, second) {
    const [[x, y], [otherX, otherY]] = [this.project(first), this.project(second)];
    return Math.hypot(x - otherX, y - otherY);
  }

  /** @param {string} trouble */
  refresh(trouble) {
    if (!this.editor.tool) {
      this.gestures.trail = [];
    }
    say(this.trouble, trouble);
    this.place();
    this.redraw();
  }

  redraw() {
    // What is folded has no place in the camera's picture.
    const frame = this.area.width > 0 ? this.cameraSize() : null;
    const { editor } = this;
    const shapes = LISTS.flatMap((list) =>
      editor
        .entries(list)
        .filter(([, step]) => isShape(step))
        .map(([key, step]) => ({ place: { list, key }, step })),
    );
    // The selected shape goes on top, where it can be grabbed.
    shapes.sort(
      (one, other) => Number(editor.isSelected(one.place)) - Number(editor.isSelected(other.place)),
    );
    const drawn = frame
      ? shapes.flatMap(({ place, step }) => this.drawShape(place, step, frame))
      : [];
    this.overlay.replaceChildren(...drawn, ...this.drawNewShape());
    this.overlay.classList.toggle("drawing", Boolean(editor.tool));
    this.overlay.classList.toggle("editing", Boolean(editor.tool || this.gestures.selected()));
  }

  /**
   * @param {Place} place
   * @param {Step} step
   * @param {Size} frame
   */
  drawShape(place, step, frame) {
    const { drag } = this.gestures;
    const isSelected = this.editor.isSelected(place);
    const dragged = isSelected && drag && drag.corners;
    const corners = (dragged || cornersOf(step, frame)).map((corner) => this.project(corner));
    const classes = [
      "shape",
      place.list,
      isSelected && "selected",
      step.enabled === false && "off",
    ];
    const shape = outline(step, corners, place.list === "mask" ? step.name || "" : place.key, {
      class: classes.filter(Boolean).join(" "),
      "data-place": JSON.stringify(place),
    });
    const hasHandles = isSelected && this.editor.canEdit;
    return hasHandles ? [shape, handles(corners, place.list, step.type === "polygon")] : [shape];
  }

  drawNewShape() {
    const { tool } = this.editor;
    const { drag, trail, pointer } = this.gestures;
    const corners = drag ? drag.corners : trail.length > 0 && pointer && [...trail, pointer];
    if (!tool || !corners) {
      return [];
    }
    const project = (/** @type {Point[]} */ points) => points.map((point) => this.project(point));
    return [
      outline({ type: tool.type }, project(corners), "", { class: `shape selected ${tool.list}` }),
      handles(project(trail), tool.list, false),
    ];
  }

  close() {
    this.observer.disconnect();
    this.screen.close();
  }
}
