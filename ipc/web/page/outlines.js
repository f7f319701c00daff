// Draws shapes and their handles as SVG. Points here are in the stage's pixels.

import { svg } from "./dom.js";
import { bounds } from "./shapes.js";

const HANDLE_RADIUS = 6;
const SPLIT_RADIUS = 4;
const LABEL_HEIGHT = 18;

/**
 * @param {Step} step
 * @param {Point[]} corners
 * @param {string} label
 * @param {Record<string, string>} attributes
 */
export function outline(step, corners, label, attributes) {
  const { x, y, width, height } = bounds(corners);
  const figure =
    step.type === "ellipse"
      ? svg("ellipse", { cx: x + width / 2, cy: y + height / 2, rx: width / 2, ry: height / 2 })
      : svg("polygon", { points: corners.join(" "), "fill-rule": step.fill_rule || "nonzero" });
  const [left] = step.type === "polygon" ? corners.find((corner) => corner[1] === y) || [x] : [x];
  const top =
    y < LABEL_HEIGHT + HANDLE_RADIUS ? Math.max(y, 0) + LABEL_HEIGHT : y - HANDLE_RADIUS - 2;
  return svg("g", attributes, figure, svg("text", { x: Math.max(left, 0) + 4, y: top }, label));
}

/**
 * One at each corner; and if `canSplit`, one on each edge, which makes a new corner.
 * @param {Point[]} corners
 * @param {string} list
 * @param {boolean} canSplit
 */
export function handles(corners, list, canSplit) {
  const group = svg("g", { class: `handles ${list}` });
  corners.forEach(([x, y], index) => {
    const [nextX, nextY] = corners[(index + 1) % corners.length];
    if (canSplit) {
      const middle = { cx: (x + nextX) / 2, cy: (y + nextY) / 2 };
      group.prepend(svg("circle", { ...middle, r: SPLIT_RADIUS, "data-edge": index }));
    }
    group.append(svg("circle", { cx: x, cy: y, r: HANDLE_RADIUS, "data-corner": index }));
  });
  return group;
}
