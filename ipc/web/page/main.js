// Signs in, picks the view that the address names, and hands it the live stream.

import { setToken, token } from "./api.js";
import { Detail } from "./detail.js";
import { byId, say } from "./dom.js";
import { edits } from "./edits.js";
import { Live } from "./live.js";
import { configAt, isSame, model, takeConfig } from "./model.js";
import { Overview } from "./overview.js";
import { isVeiled, wipeScreens } from "./screen.js";

const TOKEN_LINK = "#token=";

const live = new Live(receive, noteBreak);

/** @type {View | null} */
let view = null;

/** @type {string[] | null} The view's camera and pipeline; empty for the overview. */
let subject = null;

function subjectInAddress() {
  const [, kind, name] = location.hash.split("/");
  if (kind === "pipeline" && configAt(`/pipelines/${name}`)) {
    return [configAt(`/pipelines/${name}/camera`), name];
  }
  return kind === "camera" && configAt(`/cameras/${name}`) ? [name, ""] : [];
}

function refresh() {
  const wanted = subjectInAddress();
  if (!view || !isSame(wanted, subject)) {
    const want = live.want.bind(live);
    const [camera, pipeline] = wanted;
    if (view) {
      view.close();
      // The new view asks for what it needs, and must get a first frame even if that is the same.
      want({ pipelines: [], width: 1, fps: 1 });
    }
    subject = wanted;
    view = camera ? new Detail(camera, pipeline, want) : new Overview(want);
    byId("view").replaceChildren(view.element);
    scrollTo(0, 0);
    document.title = camera ? `${pipeline || camera} · Frisket` : "Frisket";
  }
  const { status } = model;
  say(byId("engine"), status ? `${status.engine.toUpperCase()} engine` : "");
  byId("engine").title = status ? status.engine_device : "";
  view.refresh();
}

/**
 * @param {boolean} asksToSignIn
 * @param {string} fault
 */
function showConnection(asksToSignIn, fault) {
  say(byId("fault"), fault);
  byId("sign-in").hidden = !asksToSignIn;
  byId("wrong-token").hidden = !token();
  byId("sign-out").hidden = asksToSignIn || !token();
  byId("view").hidden = asksToSignIn;
  if (asksToSignIn) {
    byId("token").focus();
  }
}

/** @param {Message} message */
function receive(message) {
  if (message.type === "frame") {
    /** @type {View} */ (view).show(message);
    return;
  }
  if (message.type === "config") {
    const changed = takeConfig(message);
    wipeScreens((camera) => changed.includes(camera));
    showConnection(false, "");
  } else {
    model.status = message;
  }
  refresh();
}

/** @param {import("./api.js").Refusal | null} refusal */
function noteBreak(refusal) {
  wipeScreens(() => true);
  model.isConnected = false;
  if (refusal) {
    const needsToken = refusal.status === 401;
    model.status = null;
    showConnection(
      needsToken,
      needsToken ? "" : `${refusal.message.replace(/\.$/, "")}. Trying again…`,
    );
    refresh();
  }
}

/** @param {string} text */
function signIn(text) {
  setToken(text);
  live.restart();
}

function readAddress() {
  if (location.hash.startsWith(TOKEN_LINK)) {
    const text = location.hash.slice(TOKEN_LINK.length);
    history.replaceState(null, "", "#/");
    signIn(text);
  }
  refresh();
}

byId("sign-in").addEventListener("submit", (event) => {
  const input = /** @type {HTMLInputElement} */ (byId("token"));
  event.preventDefault();
  signIn(input.value);
  input.value = "";
});
byId("sign-out").addEventListener("click", () => signIn(""));
edits.addEventListener("change", () => {
  wipeScreens(isVeiled);
  refresh();
});
addEventListener("hashchange", readAddress);
readAddress();
live.restart();
