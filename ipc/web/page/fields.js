// The settings of each type of step, and the controls that edit them. The daemon checks the values.

import { html } from "./dom.js";

/**
 * @typedef {object} Field
 * @property {string} key
 * @property {string} label
 * @property {[unknown, string][]} [choices] The first is the default, which is not stored.
 * @property {number[]} [slider] The least, the most, the step, and where it rests when unset.
 * @property {string} [unset] What an empty box means; without this, a value is required.
 * @property {boolean} [isLevel] The slider spans a share of the format's full scale.
 */

/** @typedef {{ element: HTMLElement, show: (value: any) => void }} Control */
/** @typedef {(value: unknown, gesture?: object) => void} Setter */

/** @type {Field} */
const COMBINE = {
  key: "combine",
  label: "With the steps above",
  choices: [
    ["or", "Add"],
    ["and", "Limit to"],
    ["subtract", "Cut out"],
  ],
};

/** @type {Field} */
const STYLE = {
  key: "style",
  label: "Shown as",
  choices: [
    ["black", "Black"],
    ["pixelate", "Coarse blocks"],
  ],
};

/** @type {Field} */
export const OUTSIDE = {
  key: "outside",
  label: "Outside the mask",
  choices: [
    ["clear", "Black"],
    ["keep", "Camera"],
    ["hold", "Last result"],
  ],
};

/** @type {Field[]} */
const BOX = [
  { key: "x", label: "Left", unset: "0" },
  { key: "y", label: "Top", unset: "0" },
  { key: "width", label: "Width" },
  { key: "height", label: "Height" },
];

/** @type {Field[]} */
const REACH = [{ key: "pixels", label: "Pixels", slider: [0, 64, 1, 0] }];

/** @type {Record<string, Field[]>} */
const FIELDS = {
  rect: BOX,
  ellipse: BOX,
  motion: [
    {
      key: "threshold",
      label: "Threshold",
      slider: [0, 0.4, 0.002, 0.02],
      isLevel: true,
      unset: "auto",
    },
    {
      key: "hold_seconds",
      label: "Seconds until still things fade",
      slider: [0, 120, 1, 10],
      unset: "10",
    },
    {
      key: "cell",
      label: "Cell, in pixels",
      choices: [
        [undefined, "Auto"],
        [4, "4"],
        [8, "8"],
        [16, "16"],
      ],
    },
  ],
  range: [
    { key: "min", label: "From", slider: [0, 1, 0.002, 0], isLevel: true, unset: "any" },
    { key: "max", label: "To", slider: [0, 1, 0.002, 1], isLevel: true, unset: "any" },
  ],
  grow: REACH,
  shrink: REACH,
  linger: [{ key: "frames", label: "Frames", slider: [0, 120, 1, 0] }],
};

const CHANGING_TYPES = ["invert", "grow", "shrink", "linger"];

/**
 * @param {Place} place
 * @param {Step} step
 */
export function fieldsOf({ list, key }, step) {
  const hasNothingToJoin = key === "0" && !step.combine;
  const joining = hasNothingToJoin || CHANGING_TYPES.includes(step.type) ? [] : [COMBINE];
  return [...(list === "privacy" ? [STYLE] : joining), ...(FIELDS[step.type] || [])];
}

/** @param {string} format */
export function fullScale(format) {
  if (/f32|c64/.test(format)) {
    return 1;
  }
  const bits = /^(?:y|gray|[rgb]{4})(\d+)$/.exec(format);
  return 2 ** (bits ? Number(bits[1]) : 8) - 1;
}

/**
 * A row of buttons of which one is pressed.
 * @param {Field} field
 * @param {Setter} set
 * @returns {Control}
 */
export function choiceControl({ key, label, choices = [] }, set) {
  const buttons = choices.map(([value, text], index) =>
    html(
      "button",
      { "data-focus": `${key}-${index}`, click: () => set(index > 0 ? value : undefined) },
      text,
    ),
  );
  const row = html("div", { class: "choices", role: "group", "aria-label": label }, ...buttons);
  return {
    element: html("div", { class: "field" }, html("span", {}, label), row),
    show(value) {
      const chosen = Math.max(
        choices.findIndex(([choice]) => choice === value),
        0,
      );
      buttons.forEach((button, index) =>
        button.setAttribute("aria-pressed", String(index === chosen)),
      );
    },
  };
}

/**
 * Leaves alone what is being typed.
 * @param {HTMLInputElement} input
 * @param {unknown} value
 */
export function showValue(input, value) {
  if (document.activeElement !== input || input.dataset.isTyping !== "yes") {
    input.value = value === undefined ? "" : String(value);
  }
}

/**
 * @param {Record<string, string | number>} attributes
 * @param {(text: string) => void} set Called when the typing is finished.
 */
export function textBox(attributes, set) {
  const input = html("input", attributes);
  input.addEventListener("input", () => {
    input.dataset.isTyping = "yes";
  });
  input.addEventListener("change", () => {
    input.dataset.isTyping = "no";
    if (input.reportValidity()) {
      set(input.value.trim());
    }
  });
  return input;
}

/**
 * @param {Field} field
 * @param {Setter} set
 * @param {number} scale The full scale of the camera's format.
 * @returns {Control}
 */
export function numberControl({ key, label, slider, unset, isLevel }, set, scale) {
  const box = textBox(
    {
      type: "number",
      step: "any",
      name: key,
      "data-focus": key,
      "aria-label": label,
      placeholder: unset || "",
    },
    (text) => set(text === "" ? undefined : Number(text)),
  );
  box.required = !unset;
  const element = html(
    "div",
    { class: `field ${slider ? "slid" : "short"}` },
    html("span", {}, label),
    box,
  );
  if (!slider) {
    return { element, show: (value) => showValue(box, value) };
  }
  const [min, max, exactStep, rest] = slider.map((share) => share * (isLevel ? scale : 1));
  const step = Number(exactStep.toPrecision(1));
  let gesture = {};
  const range = html("input", {
    type: "range",
    min,
    max,
    step,
    "data-focus": `${key}-slider`,
    "aria-label": label,
    input: ({ target }) => set(target.valueAsNumber, gesture),
    change: () => {
      gesture = {};
    },
  });
  element.append(range);
  return {
    element,
    show(value) {
      showValue(box, value);
      range.value = String(value === undefined ? rest : value);
    },
  };
}
