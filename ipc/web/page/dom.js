// Making elements. Text always goes in as text nodes, and never as markup.

const TOAST_MS = 7000;

/** @typedef {Record<string, string | number | boolean | ((event: any) => unknown)>} Attributes */

/**
 * A function is a listener for the event of that name.
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes
 * @param {(Node | string)[]} children
 */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") {
      element.addEventListener(name, value);
    } else if (value !== false) {
      element.setAttribute(name, value === true ? "" : String(value));
    }
  }
  element.append(...children);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} T
 * @param {T} tag
 * @param {Attributes} attributes
 * @param {(Node | string)[]} children
 */
export function html(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

/**
 * @template {keyof SVGElementTagNameMap} T
 * @param {T} tag
 * @param {Attributes} attributes
 * @param {(Node | string)[]} children
 */
export function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * Shows the element if there is text. Text that is unchanged is left alone, to stay selected.
 * @param {HTMLElement} element
 * @param {string} text
 */
export function say(element, text) {
  element.hidden = !text;
  if (element.textContent !== text) {
    element.textContent = text;
  }
}

let toastTimer = 0;

/** @param {string} text */
export function toast(text) {
  say(byId("toast"), text);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => say(byId("toast"), ""), TOAST_MS);
}

/**
 * Asks before something that was private is shown.
 * @param {string} question
 * @returns {Promise<boolean>}
 */
export function mayReveal(question) {
  const dialog = /** @type {HTMLDialogElement} */ (byId("question"));
  say(byId("question-title"), question);
  dialog.returnValue = "no";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => resolve(dialog.returnValue === "yes");
  });
}
