// The only place where frames are drawn, and so where privacy is kept. A screen is wiped when its
// camera's privacy areas change, and whenever the page could miss the news that they have.

import { html } from "./dom.js";
import { isPending } from "./edits.js";
import { privacyPath } from "./model.js";

/** @type {Set<Screen>} */
const screens = new Set();

/** @param {(camera: string) => boolean} isAffected */
export function wipeScreens(isAffected) {
  for (const screen of screens) {
    if (isAffected(screen.camera)) {
      screen.wipe();
    }
  }
}

/**
 * From the moment that a privacy area is edited here until the daemon has it, nothing is shown.
 * @param {string} camera
 */
export function isVeiled(camera) {
  return isPending(privacyPath(camera));
}

/** @type {("picture" | "mask")[]} */
const PARTS = ["picture", "mask"];

/** @typedef {{ picture?: Frame, mask?: Frame }} Frames The two may be of different pipelines. */

/**
 * @param {HTMLCanvasElement} canvas
 * @param {ImageBitmap | null} image Null empties the canvas.
 */
function paint(canvas, image) {
  const { width, height } = image || { width: 0, height: 0 };
  if (canvas.width !== width || canvas.height !== height) {
    Object.assign(canvas, { width, height });
  }
  const context = canvas.getContext("2d");
  if (image && context) {
    context.globalCompositeOperation = "copy";
    context.drawImage(image, 0, 0);
  }
  canvas.hidden = !image;
}

export class Screen {
  /**
   * @param {string} camera
   * @param {() => void} onChange Called when `shown` has changed.
   */
  constructor(camera, onChange) {
    this.camera = camera;
    this.onChange = onChange;
    this.picture = html("canvas", { class: "picture", width: 0, height: 0, hidden: true });
    this.mask = html("canvas", { class: "mask", width: 0, height: 0, hidden: true });
    /** @type {Frames} */
    this.shown = {};
    /** @type {Frames} The newest that wait to be decoded. */
    this.next = {};
    this.isDecoding = false;
    this.wipes = 0;
    screens.add(this);
  }

  /** @param {Frame} frame */
  async show(frame) {
    if (isVeiled(this.camera)) {
      return;
    }
    for (const part of PARTS.filter((name) => frame[name].size > 0)) {
      this.next[part] = frame;
    }
    while (!this.isDecoding && (this.next.picture || this.next.mask)) {
      await this.drawNext();
    }
  }

  /** Both parts are drawn together, or the mask would run ahead of its picture. */
  async drawNext() {
    const { next, wipes } = this;
    this.next = {};
    this.isDecoding = true;
    const images = await Promise.all(
      PARTS.map((part) => {
        const frame = next[part];
        return frame && createImageBitmap(frame[part]).catch(() => null);
      }),
    );
    this.isDecoding = false;
    PARTS.forEach((part, index) => {
      const image = images[index];
      if (image && this.wipes === wipes) {
        paint(this[part], image);
        this.shown[part] = next[part];
      }
      if (image) {
        image.close();
      }
    });
    this.onChange();
  }

  wipe() {
    this.wipes++;
    this.next = {};
    this.shown = {};
    PARTS.forEach((part) => paint(this[part], null));
    this.onChange();
  }

  close() {
    screens.delete(this);
    this.onChange = () => {};
    this.wipe();
  }
}
