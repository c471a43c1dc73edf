// Bars over time. The first list grows upwards, and a second one downwards.

import { html, setText, svg } from "./dom.js";
import { clock, whole } from "./format.js";

const GAP = 0.12;

const bars = (values, unit) =>
  values.map((value, at) => (value ? `M${at + GAP} 0v${value * unit}h${1 - 2 * GAP}V0z` : "")).join("");

/** `words` has the key of each list to show, with what to call its values. */
export function barChart(words) {
  const keys = Object.keys(words);
  const paths = keys.map((key) => svg("path", { class: `bars ${key}` }));
  const band = svg("rect", { class: "band", y: -1, height: 2 });
  const rules = svg("path", { class: "rules" });
  const plot = svg("svg", { role: "img", preserveAspectRatio: "none" }, band, rules, ...paths);
  const [top, bottom, since] = [html("span"), html("span"), html("span")];
  const readout = html("output", { "aria-live": "off" });
  const node = html(
    "div",
    { class: "chart" },
    html("div", { class: "scale", "aria-hidden": "true" }, top, bottom),
    plot,
    html("div", { class: "times" }, since, readout, html("span", {}, "now")),
  );

  let lists = [[]];
  let timeOf;
  let pointed = null;

  const describe = (valueOf) => keys.map((key, at) => `${whole(valueOf(lists[at]))} ${words[key]}`).join(", ");
  const showPointed = () => {
    band.setAttribute("x", pointed ?? 0);
    band.setAttribute("width", pointed === null ? 0 : 1);
    setText(readout, pointed === null ? "" : `${timeOf(pointed)} · ${describe((list) => list[pointed])}`);
  };
  plot.addEventListener("pointermove", (event) => {
    const { left, width } = plot.getBoundingClientRect();
    const count = lists[0].length;
    pointed = Math.max(0, Math.min(count - 1, Math.floor(((event.clientX - left) / width) * count)));
    showPointed();
  });
  plot.addEventListener("pointerleave", () => {
    pointed = null;
    showPointed();
  });

  const update = (series, start, interval) => {
    lists = keys.map((key) => series[key]);
    timeOf = (bucket) => clock(new Date(start + bucket * interval * 1000));
    const count = lists[0].length;
    const most = Math.max(1, ...lists.flat());
    plot.setAttribute("viewBox", `0 -1 ${count} ${keys.length}`);
    plot.ariaLabel = `The highest bars since ${timeOf(0)}: ${describe((list) => Math.max(...list))}`;
    rules.setAttribute("d", [-1, 0, 1].map((y) => `M0 ${y}H${count}`).join(""));
    paths.forEach((path, at) => path.setAttribute("d", bars(lists[at], (at === 0 ? -1 : 1) / most)));
    setText(top, whole(most));
    setText(bottom, whole(keys.length > 1 ? most : 0));
    setText(since, timeOf(0));
    showPointed();
  };
  return { node, update };
}
