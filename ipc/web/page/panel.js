// The lists of mask steps and privacy areas, beside the picture.

import { html } from "./dom.js";
import { valueAt } from "./edits.js";
import {
  OUTSIDE,
  choiceControl,
  fieldsOf,
  fullScale,
  numberControl,
  showValue,
  textBox,
} from "./fields.js";
import { cameraStatus, isSame } from "./model.js";
import { SHAPE_LABELS } from "./shapes.js";

/** @type {Step[]} Those that are not drawn, as they start. */
const OTHER_STEPS = [
  { type: "motion" },
  { type: "range" },
  { type: "grow", pixels: 8 },
  { type: "shrink", pixels: 4 },
  { type: "linger", frames: 15 },
  { type: "invert" },
];

/** @type {Record<string, string>} */
const JOINING_WORDS = { and: "limits", subtract: "cuts out" };

const TEXTS = {
  mask: {
    title: "Mask",
    about: "Steps apply from the top.",
    empty: "No mask: every pixel is processed.",
  },
  privacy: {
    title: "Privacy areas",
    about: "Hidden from every pipeline of this camera.",
    empty: "Nothing is hidden.",
  },
};

/** @param {Step} step */
function summarise(step) {
  const amounts = ["pixels", "frames"]
    .filter((key) => key in step)
    .map((key) => `${step[key]} ${key}`);
  const kind = (SHAPE_LABELS[step.type] || (step.name ? step.type : "")).toLowerCase();
  return [kind, JOINING_WORDS[step.combine], step.style, ...amounts].filter(Boolean).join(" · ");
}

export class Panel {
  /**
   * @param {string} camera
   * @param {import("./editor.js").Editor} editor
   */
  constructor(camera, editor) {
    this.camera = camera;
    this.editor = editor;
    /** @type {ListName[]} */
    this.lists = editor.pipeline ? ["mask", "privacy"] : ["privacy"];
    this.element = html("div", { class: "lists" });
    /** @type {unknown} */
    this.structure = null;
    /** @type {(() => void)[]} Each brings one control up to date. */
    this.updates = [];
  }

  /** Controls are made again only when they must be, since that would end a slider's drag. */
  refresh() {
    const { editor } = this;
    const types = this.lists.map((list) =>
      editor.entries(list).map(([key, step]) => [key, step.type]),
    );
    const structure = [types, editor.selection, editor.tool, editor.canEdit, this.mode()];
    if (!isSame(structure, this.structure)) {
      this.structure = structure;
      this.rebuild();
    }
    this.updates.forEach((update) => update());
  }

  mode() {
    const status = cameraStatus(this.camera);
    return status && status.granted ? status.granted.format : "";
  }

  rebuild() {
    const focus = document.activeElement && document.activeElement.getAttribute("data-focus");
    this.updates = [];
    this.element.replaceChildren(...this.lists.map((list) => this.section(list)));
    const successor = focus && this.element.querySelector(`[data-focus="${CSS.escape(focus)}"]`);
    if (successor instanceof HTMLElement) {
      successor.focus({ preventScroll: true });
    }
  }

  /** @param {ListName} list */
  section(list) {
    const { editor } = this;
    const rows = editor.entries(list).map(([key, step]) => this.row({ list, key }, step));
    const section = html(
      "section",
      { class: `card ${list}`, "aria-label": TEXTS[list].title },
      html("h2", {}, TEXTS[list].title),
      html("p", { class: "quiet" }, rows.length > 0 ? TEXTS[list].about : TEXTS[list].empty),
      html("ol", {}, ...rows),
      editor.canEdit ? this.tools(list) : "",
    );
    if (list === "mask" && rows.length > 0) {
      const outside = choiceControl(OUTSIDE, (value) => editor.set(editor.paths.outside, value));
      this.updates.push(() => outside.show(valueAt(editor.paths.outside)));
      section.append(html("fieldset", { disabled: !editor.canEdit }, outside.element));
    }
    return section;
  }

  /** @param {ListName} list */
  tools(list) {
    const { editor } = this;
    const buttons = Object.entries(SHAPE_LABELS).map(([type, label]) => {
      const isPicked = isSame(editor.tool, { list, type });
      return html(
        "button",
        {
          class: `tool ${type}`,
          disabled: !this.mode(),
          "aria-pressed": String(isPicked),
          "data-focus": `${list}-${type}`,
          click: () => editor.pickTool(isPicked ? null : { list, type }),
        },
        label,
      );
    });
    const others = html(
      "select",
      {
        "aria-label": "Add another step",
        change: ({ target }) => editor.add(list, OTHER_STEPS[target.selectedIndex - 1]),
      },
      html("option", { hidden: true }, "Add another step…"),
      ...OTHER_STEPS.map(({ type }) => html("option", {}, type)),
    );
    return html("div", { class: "tools" }, ...buttons, list === "mask" ? others : "");
  }

  /**
   * @param {Place} place
   * @param {(step: Step) => void} update
   */
  follow(place, update) {
    this.updates.push(() => update(/** @type {Step} */ (this.editor.stepAt(place))));
  }

  /**
   * @param {Place} place
   * @param {Step} first The step as it is now.
   */
  row(place, first) {
    const { editor } = this;
    const isOpen = editor.isSelected(place);
    const [name, summary] = [html("b"), html("small")];
    const title = html(
      "button",
      {
        class: "plain",
        "aria-expanded": String(isOpen),
        "data-focus": `${place.list}-row-${place.key}`,
        click: () => editor.select(isOpen ? null : place),
      },
      name,
      summary,
    );
    const toggle = html("input", {
      type: "checkbox",
      role: "switch",
      disabled: !editor.canEdit,
      change: ({ target }) => editor.turn(place, target.checked),
    });
    this.follow(place, (step) => {
      const label = place.list === "mask" ? step.name || step.type : place.key;
      name.textContent = label;
      summary.textContent = summarise(step);
      toggle.checked = step.enabled !== false;
      toggle.setAttribute("aria-label", `Use ${label}`);
    });
    return html(
      "li",
      { class: isOpen && "open" },
      title,
      toggle,
      isOpen ? this.form(place, first) : "",
    );
  }

  /**
   * @param {Place} place
   * @param {Step} first
   */
  form(place, first) {
    const { editor } = this;
    const name = textBox(
      { name: "name", "data-focus": "name", maxlength: 63, spellcheck: "false" },
      (text) => {
        editor.rename(place, text);
        this.refresh();
      },
    );
    this.follow(place, (step) => showValue(name, place.list === "mask" ? step.name : place.key));
    const controls = fieldsOf(place, first).map((field) => {
      /** @type {import("./fields.js").Setter} */
      const set = (value, gesture) => editor.update(place, { [field.key]: value }, gesture);
      const control = field.choices
        ? choiceControl(field, set)
        : numberControl(field, set, fullScale(this.mode()));
      this.follow(place, (step) => control.show(step[field.key]));
      return control.element;
    });
    return html(
      "fieldset",
      { disabled: !editor.canEdit },
      html("label", { class: "field" }, html("span", {}, "Name"), name),
      ...controls,
      editor.canEdit ? this.actions(place) : "",
    );
  }

  /** @param {Place} place */
  actions(place) {
    const { editor } = this;
    const from = Number(place.key);
    const mover = (/** @type {string} */ text, /** @type {number} */ to) =>
      html(
        "button",
        {
          disabled: !editor.stepAt({ list: "mask", key: String(to) }),
          "data-focus": text,
          click: () => editor.reorder(from, to),
        },
        text,
      );
    const movers =
      place.list === "mask" ? [mover("Move up", from - 1), mover("Move down", from + 1)] : [];
    const remove = html("button", { class: "remove", click: () => editor.remove(place) }, "Remove");
    return html("div", { class: "actions" }, ...movers, remove);
  }
}
