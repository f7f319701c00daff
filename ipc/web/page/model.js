// What the page knows of the daemon.

// As in bridge.h.
const PAGE_PIPELINE = /^live-page-[0-9a-f]{16}$/;

export const model = {
  /** @type {Config} */
  config: {},
  generation: 0,
  /** @type {Status | null} */
  status: null,
  isConnected: false,
  isReadOnly: true,
  /** Why the whole picture that was asked for cannot be had. */
  cameraFault: "",
};

/**
 * Users choose the keys, and may choose "constructor".
 * @template T
 * @param {Record<string, T> | null | undefined} object
 * @param {string} key
 */
function member(object, key) {
  return object && Object.prototype.hasOwnProperty.call(object, key) ? object[key] : undefined;
}

export function cameraNames() {
  return Object.keys(model.config.cameras || {});
}

/** @param {string} camera */
export function pipelinesOf(camera) {
  return Object.entries(model.config.pipelines || {})
    .filter(([name, pipeline]) => pipeline.camera === camera && !isPagePipeline(name))
    .map(([name]) => name);
}

/** @param {string} pipeline */
export function isPagePipeline(pipeline) {
  return PAGE_PIPELINE.test(pipeline);
}

/** @param {string} name */
export function cameraStatus(name) {
  return model.status ? member(model.status.cameras, name) : undefined;
}

/** @param {string} name */
export function pipelineStatus(name) {
  return model.status ? member(model.status.pipelines, name) : undefined;
}

/** @param {string} camera */
export function privacyPath(camera) {
  return `/cameras/${camera}/privacy`;
}

/**
 * @param {string} path A JSON Pointer. Names have no character that needs escaping.
 * @param {Config} config
 * @returns {any}
 */
export function configAt(path, config = model.config) {
  return path
    .split("/")
    .slice(1)
    .reduce(member, /** @type {any} */ (config));
}

/**
 * @param {unknown} first
 * @param {unknown} second
 */
export function isSame(first, second) {
  return JSON.stringify(first) === JSON.stringify(second);
}

/**
 * Returns the cameras that may now hide something else.
 * @param {ConfigMessage} message
 */
export function takeConfig(message) {
  const isNew = message.generation !== model.generation;
  const changed = cameraNames().filter((camera) => {
    const areas = configAt(privacyPath(camera), message.config);
    // A picture's file can change under the same name.
    const hasFile = Object.values(areas || {}).some((area) => area.type === "image");
    return (isNew && hasFile) || !isSame(areas, configAt(privacyPath(camera)));
  });
  model.config = message.config;
  model.generation = message.generation;
  model.isConnected = true;
  model.isReadOnly = message.read_only;
  model.cameraFault = message.camera_fault || "";
  return changed;
}
