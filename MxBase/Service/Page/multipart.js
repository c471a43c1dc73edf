// Splits an endless multipart body, in which each part states its length.

const LINE_FEED = 10;

class Bytes {
  #reader;
  #chunk = new Uint8Array();

  constructor(stream) {
    this.#reader = stream.getReader();
  }

  // Waits for some bytes, and takes as many as `howMany` says of them.
  async #take(howMany) {
    while (this.#chunk.length === 0) {
      const { value, done } = await this.#reader.read();
      if (done) throw new Error("the stream has ended");
      this.#chunk = value;
    }
    const taken = this.#chunk.subarray(0, howMany(this.#chunk));
    this.#chunk = this.#chunk.subarray(taken.length);
    return taken;
  }

  async line() {
    let text = "";
    while (!text.endsWith("\n")) {
      text += new TextDecoder().decode(await this.#take((chunk) => chunk.indexOf(LINE_FEED) + 1 || chunk.length));
    }
    return text.trim();
  }

  async block(length) {
    const block = new Uint8Array(length);
    for (let filled = 0; filled < length; ) {
      const piece = await this.#take(() => length - filled);
      block.set(piece, filled);
      filled += piece.length;
    }
    return block;
  }
}

/** Yields `{headers, body}`, with the headers' names in lower case. It throws when the stream ends. */
export async function* readParts(stream) {
  const bytes = new Bytes(stream);
  for (;;) {
    if (!(await bytes.line()).startsWith("--")) continue;
    const headers = new Map();
    for (let line; (line = await bytes.line()); ) {
      const colon = line.indexOf(":");
      headers.set(line.slice(0, colon).toLowerCase(), line.slice(colon + 1).trim());
    }
    yield { headers, body: await bytes.block(Number(headers.get("content-length"))) };
  }
}
