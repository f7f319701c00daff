// What can be done to a pipeline's mask and its camera's privacy areas, and undoing it.

import { mayReveal, toast } from "./dom.js";
import { edit, valueAt } from "./edits.js";
import { isSame, model, privacyPath } from "./model.js";
import { isShape } from "./shapes.js";

const NAME_PATTERN = /^\w[\w.-]{0,62}$/;

/** @typedef {[string, Step]} Entry A key and its step. */

/** @param {Step[]} mask */
function orderOf(mask = []) {
  return mask.map(({ type, name }) => [type, name]);
}

export class Editor {
  /**
   * @param {string} camera
   * @param {string} pipeline May be empty.
   * @param {() => void} onChange Called when the selection or the tool changes.
   */
  constructor(camera, pipeline, onChange) {
    this.pipeline = pipeline;
    this.onChange = onChange;
    this.paths = {
      privacy: privacyPath(camera),
      mask: `/pipelines/${pipeline}/mask`,
      outside: `/pipelines/${pipeline}/outside`,
    };
    /** @type {Place | null} */
    this.selection = null;
    /** @type {{ list: ListName, type: string } | null} What is being drawn. */
    this.tool = null;
    /** @type {{ path: string, before: unknown, after: unknown, gesture?: object }[]} */
    this.history = [];
    this.knownOrder = orderOf(valueAt(this.paths.mask));
  }

  get canEdit() {
    return model.isConnected && !model.isReadOnly;
  }

  /**
   * @param {ListName} list
   * @returns {Entry[]}
   */
  entries(list) {
    return Object.entries(valueAt(this.paths[list]) || {});
  }

  /** @param {Place} place */
  stepAt({ list, key }) {
    return new Map(this.entries(list)).get(key);
  }

  /** @param {Place} place */
  isSelected(place) {
    return isSame(place, this.selection);
  }

  /** Drops a selection that a change from elsewhere has made stale. */
  checkSelection() {
    const order = orderOf(valueAt(this.paths.mask));
    const { selection } = this;
    const mayHaveMoved = selection && selection.list === "mask" && !isSame(order, this.knownOrder);
    if (mayHaveMoved || (selection && !this.stepAt(selection))) {
      this.selection = null;
    }
    this.knownOrder = order;
  }

  /** @param {Place | null} place */
  select(place) {
    this.selection = place;
    this.tool = null;
    this.onChange();
  }

  /** @param {{ list: ListName, type: string } | null} tool */
  pickTool(tool) {
    this.selection = null;
    this.tool = tool;
    this.onChange();
  }

  /**
   * @param {string} path
   * @param {unknown} value
   * @param {object} [gesture] Changes that share one, as in a drag, are undone together.
   */
  set(path, value, gesture) {
    const before = valueAt(path);
    if (isSame(before, value)) {
      return;
    }
    const last = this.history[this.history.length - 1];
    if (last && gesture && last.gesture === gesture) {
      last.after = value;
    } else {
      this.history.push({ path, before, after: value, gesture });
    }
    if (path === this.paths.mask) {
      this.knownOrder = orderOf(/** @type {Step[] | undefined} */ (value));
    }
    edit(path, value);
  }

  /**
   * @param {ListName} list
   * @param {Entry[]} entries
   * @param {object} [gesture]
   */
  store(list, entries, gesture) {
    const value = list === "mask" ? entries.map(([, step]) => step) : Object.fromEntries(entries);
    this.set(this.paths[list], entries.length > 0 ? value : undefined, gesture);
  }

  /**
   * @param {Place} place
   * @param {Partial<Step>} changes An undefined value removes its key.
   * @param {object} [gesture]
   */
  update(place, changes, gesture) {
    const entries = this.entries(place.list);
    for (const entry of entries.filter(([key]) => key === place.key)) {
      entry[1] = { ...entry[1], ...changes };
    }
    this.store(place.list, entries, gesture);
  }

  /** @param {ListName} list */
  names(list) {
    return this.entries(list).map(([key, step]) => (list === "mask" ? step.name : key));
  }

  /**
   * @param {ListName} list
   * @param {Step} step
   */
  add(list, step) {
    const entries = this.entries(list);
    const stem = list === "mask" ? "zone" : "area";
    let number = 1;
    while (this.names(list).includes(`${stem}-${number}`)) {
      number++;
    }
    const name = `${stem}-${number}`;
    const key = list === "mask" ? String(entries.length) : name;
    let added = step;
    if (list === "mask" && isShape(step)) {
      // The first shape drawn over motion, or the like, is meant to limit it.
      const limits = entries.length > 0 && !entries.some(([, other]) => isShape(other));
      added = { name, ...step, combine: limits ? "and" : undefined };
    }
    this.store(list, [...entries, [key, added]]);
    this.select({ list, key });
  }

  /**
   * @param {Place} place
   * @param {string} name
   */
  rename(place, name) {
    const isNameless = name === "" && place.list === "mask";
    if (!isNameless && !NAME_PATTERN.test(name)) {
      toast("A name has letters, digits, _ - and . only, and does not start with the last two.");
    } else if (this.names(place.list).includes(name)) {
      toast(`There is already one called ${name}.`);
    } else if (place.list === "mask") {
      this.update(place, { name: name || undefined });
    } else {
      const entries = this.entries("privacy");
      this.store(
        "privacy",
        entries.map(([key, step]) => [key === place.key ? name : key, step]),
      );
      this.select({ list: "privacy", key: name });
    }
  }

  /**
   * @param {Place} place
   * @param {boolean} isOn
   */
  async turn(place, isOn) {
    if (isOn || place.list === "mask" || (await mayReveal(`Switch off “${place.key}”?`))) {
      this.update(place, { enabled: isOn ? undefined : false });
    }
    this.onChange();
  }

  /** @param {Place} place */
  async remove(place) {
    if (place.list === "mask" || (await mayReveal(`Remove “${place.key}”?`))) {
      this.store(
        place.list,
        this.entries(place.list).filter(([key]) => key !== place.key),
      );
      this.select(null);
    }
  }

  /**
   * @param {number} from
   * @param {number} to
   */
  reorder(from, to) {
    const entries = this.entries("mask");
    entries.splice(to, 0, ...entries.splice(from, 1));
    this.store("mask", entries);
    this.select({ list: "mask", key: String(to) });
  }

  async undo() {
    const last = this.history[this.history.length - 1];
    if (
      !last ||
      (last.path === this.paths.privacy && !(await mayReveal("Undo the change to a privacy area?")))
    ) {
      return;
    }
    this.history.pop();
    if (isSame(valueAt(last.path), last.after)) {
      edit(last.path, last.before);
    } else {
      toast("That has changed since, so it was not undone.");
    }
    this.onChange();
  }
}
