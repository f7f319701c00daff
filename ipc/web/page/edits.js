// Changes on their way to the daemon. Each shows at once as a draft, until the config has it.

import { post } from "./api.js";
import { toast } from "./dom.js";
import { configAt, isSame, model } from "./model.js";

// The daemon saves each change to disk, so a drag is sent at most this often.
const PAUSE_MS = 80;

/**
 * @typedef {object} Draft
 * @property {unknown} value
 * @property {unknown} accepted What the daemon has, as far as is known.
 * @property {number} generation Of the last change that was accepted.
 */

/** @type {Map<string, Draft>} */
const drafts = new Map();

/** Sends "change" when a draft is made, settled or refused. */
export const edits = new EventTarget();

/**
 * @param {string} path
 * @returns {any}
 */
export function valueAt(path) {
  const draft = drafts.get(path);
  return draft ? draft.value : configAt(path);
}

/** @param {string} path */
export function isPending(path) {
  return drafts.has(path);
}

/**
 * @param {string} path
 * @param {unknown} value Undefined removes it.
 */
export function edit(path, value) {
  const draft = drafts.get(path);
  if (draft) {
    draft.value = value;
  } else {
    const fresh = { value, accepted: configAt(path), generation: 0 };
    drafts.set(path, fresh);
    send(path, fresh);
  }
  edits.dispatchEvent(new Event("change"));
}

/**
 * Follows a draft until the config has caught up with it.
 * @param {string} path
 * @param {Draft} draft
 */
async function send(path, draft) {
  const isUnsent = () => !isSame(draft.value, draft.accepted);
  try {
    while (isUnsent() || (model.isConnected && model.generation < draft.generation)) {
      if (isUnsent()) {
        const { value, accepted } = draft;
        const response = await post("api/change", { path, was: accepted, value });
        Object.assign(draft, { accepted: value }, await response.json());
      }
      await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
    }
  } catch (error) {
    toast(/** @type {Error} */ (error).message);
  }
  drafts.delete(path);
  edits.dispatchEvent(new Event("change"));
}
