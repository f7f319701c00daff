// The geometry of shapes. Points here are in the camera's pixels, whatever a step's units.

/** @type {Record<string, string>} */
export const SHAPE_LABELS = { rect: "Rectangle", ellipse: "Ellipse", polygon: "Polygon" };

/** @param {Step} step */
export function isShape(step) {
  return step.type in SHAPE_LABELS;
}

/**
 * @param {Step} step
 * @param {Size} frame
 * @returns {Point}
 */
function unit(step, frame) {
  return step.units === "px" ? [1, 1] : [frame.width, frame.height];
}

/**
 * @param {Point} first
 * @param {Point} opposite
 * @returns {Point[]}
 */
export function boxCorners([left, top], [right, bottom]) {
  return [
    [left, top],
    [right, top],
    [right, bottom],
    [left, bottom],
  ];
}

/**
 * @param {Point[]} points
 * @returns {Box}
 */
export function bounds(points) {
  const xs = points.map(([x]) => x);
  const ys = points.map(([, y]) => y);
  const [x, y] = [Math.min(...xs), Math.min(...ys)];
  return { x, y, width: Math.max(...xs) - x, height: Math.max(...ys) - y };
}

/**
 * A polygon's corners, or those of the box around another shape.
 * @param {Step} step
 * @param {Size} frame
 * @returns {Point[]}
 */
export function cornersOf(step, frame) {
  const [across, down] = unit(step, frame);
  const { x = 0, y = 0, width, height } = step;
  const corners = step.points || boxCorners([x, y], [x + width, y + height]);
  return corners.map((corner) => [corner[0] * across, corner[1] * down]);
}

/**
 * The keys that give a step these corners, in its own units and with no more digits than matter.
 * @param {Step} step
 * @param {Point[]} corners
 * @param {Size} frame
 * @returns {Partial<Step>}
 */
export function geometryOf(step, corners, frame) {
  const [across, down] = unit(step, frame);
  const tidy = (/** @type {number} */ value) => Number(value.toFixed(step.units === "px" ? 0 : 5));
  const points = corners.map(([x, y]) => /** @type {Point} */ ([tidy(x / across), tidy(y / down)]));
  if (step.type === "polygon") {
    return { points };
  }
  const { x, y, width, height } = bounds(points);
  return { x, y, width: tidy(width), height: tidy(height) };
}

/**
 * @param {Step} step
 * @param {Point[]} corners
 * @param {number} index
 * @param {Point} point
 * @returns {Point[]}
 */
export function moveCorner(step, corners, index, point) {
  if (step.type === "polygon") {
    return corners.map((corner, at) => (at === index ? point : corner));
  }
  return boxCorners(point, corners[(index + 2) % 4]);
}

/**
 * Moves a shape, but no further off the frame than it is.
 * @param {Point[]} corners
 * @param {Point} offset
 * @param {Size} frame
 * @returns {Point[]}
 */
export function shift(corners, offset, frame) {
  const { x, y, width, height } = bounds(corners);
  const across = clamp(offset[0], Math.min(-x, 0), Math.max(frame.width - x - width, 0));
  const down = clamp(offset[1], Math.min(-y, 0), Math.max(frame.height - y - height, 0));
  return corners.map((corner) => [corner[0] + across, corner[1] + down]);
}

/**
 * @param {number} value
 * @param {number} least
 * @param {number} most
 */
export function clamp(value, least, most) {
  return Math.min(Math.max(value, least), most);
}
