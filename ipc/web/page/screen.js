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

export class Screen {
  /**
   * @param {string} camera
   * @param {"picture" | "mask"} part
   * @param {() => void} onChange Called when `frame` has changed.
   */
  constructor(camera, part, onChange) {
    this.camera = camera;
    this.part = part;
    this.onChange = onChange;
    this.canvas = html("canvas", { class: part, width: 0, height: 0, hidden: true });
    /** @type {Frame | null} The one on show. */
    this.frame = null;
    /** @type {Frame | null} The newest that waits to be decoded. */
    this.next = null;
    this.isDecoding = false;
    this.wipes = 0;
    screens.add(this);
  }

  /** @param {Frame} frame */
  async show(frame) {
    if (frame[this.part].size === 0 || isVeiled(this.camera)) {
      return;
    }
    this.next = frame;
    while (this.next && !this.isDecoding) {
      await this.drawNext(this.next);
    }
  }

  /** @param {Frame} frame */
  async drawNext(frame) {
    const wipesBefore = this.wipes;
    this.next = null;
    this.isDecoding = true;
    const image = await createImageBitmap(frame[this.part]).catch(() => null);
    this.isDecoding = false;
    if (image && this.wipes === wipesBefore) {
      this.put(frame, image);
    }
    if (image) {
      image.close();
    }
  }

  /**
   * @param {Frame | null} frame
   * @param {ImageBitmap | null} image
   */
  put(frame, image) {
    const { canvas } = this;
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
    this.frame = frame;
    this.onChange();
  }

  wipe() {
    this.wipes++;
    this.next = null;
    this.put(null, null);
  }

  close() {
    screens.delete(this);
    this.onChange = () => {};
    this.wipe();
  }
}
