// Talking to `frisketctl web`. The token goes in a header: a cookie would go to every port.

const TOKEN_KEY = "frisket-token";
const LENGTHS_BYTES = 12;

export class Refusal extends Error {
  /**
   * @param {number} status Of HTTP; 0 if the server was not reached.
   * @param {string} reason
   */
  constructor(status, reason) {
    super(reason.charAt(0).toUpperCase() + reason.slice(1).trimEnd());
    this.status = status;
  }
}

export function token() {
  return localStorage.getItem(TOKEN_KEY) || "";
}

/** @param {string} text Empty to sign out. */
export function setToken(text) {
  // A header cannot carry other characters, and no token has them.
  localStorage.setItem(TOKEN_KEY, text.trim().replace(/[^!-~]/g, "?"));
}

/**
 * @param {string} path
 * @param {object} body
 * @param {AbortSignal} [signal]
 */
export async function post(path, body, signal) {
  // Without a token of ours, the header is left to a proxy that asks for a password.
  const headers = new Headers(token() ? { Authorization: `Bearer ${token()}` } : {});
  const request = fetch(path, { method: "POST", headers, body: JSON.stringify(body), signal });
  const response = await request.catch(() => {
    throw new Refusal(0, "The server, frisketctl web, does not answer.");
  });
  if (!response.ok) {
    throw new Refusal(response.status, await response.text());
  }
  return response;
}

/**
 * Reads the live stream to its end. message.h has the format.
 * @param {Response} response
 * @param {() => void} onProgress
 * @param {(message: Message) => void} onMessage
 */
export async function readMessages(response, onProgress, onMessage) {
  const reader = /** @type {ReadableStream<Uint8Array>} */ (response.body).getReader();
  let piece = new Uint8Array(0);

  /** @param {number} length */
  async function read(length) {
    const bytes = new Uint8Array(length);
    for (let filled = 0; filled < length; ) {
      if (piece.length === 0) {
        const { value } = await reader.read().catch(() => ({ value: undefined }));
        if (!value) {
          throw new Refusal(0, "The connection was lost.");
        }
        piece = value;
        onProgress();
      }
      const part = piece.subarray(0, length - filled);
      bytes.set(part, filled);
      filled += part.length;
      piece = piece.subarray(part.length);
    }
    return bytes;
  }

  for (;;) {
    const lengths = new DataView((await read(LENGTHS_BYTES)).buffer);
    const message = JSON.parse(new TextDecoder().decode(await read(lengths.getUint32(0))));
    if (message.type === "frame") {
      message.picture = new Blob([await read(lengths.getUint32(4))], { type: "image/jpeg" });
      message.mask = new Blob([await read(lengths.getUint32(8))], { type: "image/png" });
    }
    onMessage(message);
  }
}
