// Drawing and dragging shapes, with a mouse, a finger or the keys.

import { bounds, boxCorners, cornersOf, isShape, moveCorner, shift, geometryOf } from "./shapes.js";

// In the stage's pixels: less than this is a click, and not a drag.
const SLOP = 4;
const CLOSING_DISTANCE = 12;

/** @type {Record<string, Point>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/**
 * @typedef {object} Drag
 * @property {Place | null} place Null while a new shape is drawn.
 * @property {Step} step
 * @property {Point} from
 * @property {(point: Point) => Point[]} follow Gives the corners for a place of the pointer.
 * @property {Point[] | null} corners Null until the pointer has moved.
 */

export class Gestures {
  /**
   * @param {import("./stage.js").Stage} stage
   * @param {import("./editor.js").Editor} editor
   */
  constructor(stage, editor) {
    this.stage = stage;
    this.editor = editor;
    /** @type {Drag | null} */
    this.drag = null;
    /** @type {Point[]} The corners so far of a new polygon. */
    this.trail = [];
    /** @type {Point | null} */
    this.pointer = null;
    const { overlay } = stage;
    overlay.addEventListener("pointerdown", (event) => this.press(event));
    overlay.addEventListener("pointermove", (event) => this.move(event));
    overlay.addEventListener("pointerup", () => this.release());
    overlay.addEventListener("pointercancel", () => this.cancel());
    overlay.addEventListener("contextmenu", (event) => this.removeCorner(event));
  }

  /** The selected shape, if it can be changed. */
  selected() {
    const { selection: place, canEdit } = this.editor;
    const step = place && this.editor.stepAt(place);
    const frame = this.stage.cameraSize();
    if (!canEdit || !place || !step || !isShape(step) || !frame) {
      return null;
    }
    return { place, step, frame, corners: cornersOf(step, frame) };
  }

  /** @param {PointerEvent} event */
  press(event) {
    if (event.button !== 0 || !event.isPrimary) {
      return;
    }
    const from = this.stage.pointOf(event);
    const { tool } = this.editor;
    if (tool && tool.type === "polygon") {
      this.extendTrail(from);
    } else if (tool) {
      const follow = (/** @type {Point} */ point) => boxCorners(from, point);
      this.drag = { place: null, step: { type: tool.type }, from, follow, corners: null };
    } else {
      this.grab(/** @type {SVGElement} */ (event.target), from);
    }
    this.stage.overlay.setPointerCapture(event.pointerId);
  }

  /**
   * @param {SVGElement} target
   * @param {Point} from
   */
  grab(target, from) {
    const { corner, edge } = target.dataset;
    if (!corner && !edge) {
      const shape = /** @type {SVGElement | null} */ (target.closest("[data-place]"));
      const place = shape ? JSON.parse(String(shape.dataset.place)) : null;
      // A privacy area is selected first, so that a slip of the hand uncovers nothing.
      const mayMove = place && (place.list === "mask" || this.editor.isSelected(place));
      this.editor.select(place);
      if (!mayMove) {
        return;
      }
    }
    const selected = this.selected();
    if (!selected) {
      return;
    }
    const { place, step, frame, corners } = selected;
    const follow = (/** @type {Point} */ point) => {
      if (edge) {
        return [...corners.slice(0, Number(edge) + 1), point, ...corners.slice(Number(edge) + 1)];
      }
      if (corner) {
        return moveCorner(step, corners, Number(corner), point);
      }
      return shift(corners, [point[0] - from[0], point[1] - from[1]], frame);
    };
    this.drag = { place, step, from, follow, corners: null };
  }

  /** @param {PointerEvent} event */
  move(event) {
    const { drag } = this;
    this.pointer = this.stage.pointOf(event);
    if (drag && (drag.corners || this.stage.distance(drag.from, this.pointer) >= SLOP)) {
      drag.corners = drag.follow(this.pointer);
      // A privacy area waits for the release: on its way, it would uncover what it is to hide.
      if (drag.place && drag.place.list === "mask") {
        this.commit(drag.place, drag.step, drag.corners, drag);
      }
    }
    if (drag || this.trail.length > 0) {
      this.stage.redraw();
    }
  }

  release() {
    const { drag } = this;
    this.drag = null;
    if (drag && drag.corners) {
      this.commit(drag.place, drag.step, drag.corners, drag);
      this.stage.redraw();
    }
  }

  cancel() {
    this.drag = null;
    this.trail = [];
    this.stage.redraw();
  }

  /**
   * @param {Place | null} place Null for a new shape.
   * @param {Step} step
   * @param {Point[]} corners
   * @param {object} [gesture]
   */
  commit(place, step, corners, gesture) {
    const { editor } = this;
    const frame = this.stage.cameraSize();
    const { width, height } = bounds(corners);
    if (!frame || width < 1 || height < 1) {
      return;
    }
    const geometry = geometryOf(step, corners, frame);
    if (place && editor.isSelected(place)) {
      editor.update(place, geometry, gesture);
    } else if (!place && editor.tool) {
      editor.add(editor.tool.list, { ...step, ...geometry });
    }
  }

  /** @param {Point} point */
  extendTrail(point) {
    const ends = [...this.trail.slice(0, 1), ...this.trail.slice(-1)];
    if (ends.some((end) => this.stage.distance(end, point) < CLOSING_DISTANCE)) {
      this.finishTrail();
    } else {
      this.trail.push(point);
    }
    this.pointer = point;
    this.stage.redraw();
  }

  finishTrail() {
    if (this.trail.length >= 3) {
      this.commit(null, { type: "polygon" }, this.trail.splice(0));
    }
  }

  /** @param {MouseEvent} event */
  removeCorner(event) {
    const { corner } = /** @type {SVGElement} */ (event.target).dataset;
    const selected = this.selected();
    if (corner && selected && selected.step.type === "polygon" && selected.corners.length > 3) {
      event.preventDefault();
      const others = selected.corners.filter((_, index) => index !== Number(corner));
      this.commit(selected.place, selected.step, others);
    }
  }

  /**
   * Returns whether the key meant something.
   * @param {KeyboardEvent} event
   */
  pressKey(event) {
    const { editor } = this;
    const selected = this.selected();
    if (event.key === "Escape") {
      this.cancel();
      editor.select(null);
    } else if (event.key === "Enter" && this.trail.length > 0) {
      this.finishTrail();
    } else if (event.key === "z" && (event.ctrlKey || event.metaKey) && editor.canEdit) {
      editor.undo();
    } else if (event.key === "Delete" && editor.selection && editor.canEdit) {
      editor.remove(editor.selection);
    } else if (event.key in ARROWS && selected) {
      const [across, down] = ARROWS[event.key].map((way) => way * (event.shiftKey ? 10 : 1));
      const { place, step, frame, corners } = selected;
      this.commit(place, step, shift(corners, [across, down], frame), place);
    } else {
      return false;
    }
    return true;
  }
}
