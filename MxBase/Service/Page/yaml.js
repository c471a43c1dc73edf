// Writes a drawn shape as an entry of a pipeline's `stages`.

const PLAIN = /^[a-z_][\w-]*$/i;
const NOT_TEXT = /^(null|true|false|yes|no|on|off|y|n)$/i;
// JSON leaves these as they are, but YAML forbids them or reads them as line breaks.
const UNPRINTABLE = /[\u007f-\u009f\u2028\u2029\ufeff\ufffe\uffff]/g;

function scalar(text) {
  if (PLAIN.test(text) && !NOT_TEXT.test(text)) return text;
  // A pipeline would read a bare ${ as an environment variable.
  return JSON.stringify(text.replaceAll("${", () => "$${")).replace(
    UNPRINTABLE,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

const point = ({ x, y }) => `[${x}, ${y}]`;

/** Without a `source`, the stage acts on all. */
export function stageYaml({ kind, name, source, points }) {
  const keys = [`type: ${kind === "line" ? "count_line" : "zone"}`];
  if (name) keys.push(`name: ${scalar(name)}`);
  if (source) keys.push(`sources: [${scalar(source)}]`);
  if (kind === "line") keys.push(`from: ${point(points[0])}`, `to: ${point(points[1])}`);
  else keys.push("polygon:", ...points.map((corner) => `  - ${point(corner)}`));
  return `  - ${keys.join("\n    ")}\n`;
}
