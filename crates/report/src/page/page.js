// What the other scripts share: building elements, writing numbers, and saving plots and files.
"use strict";

const find = (selector) => document.querySelector(selector);

// Strings become text nodes, so a name can never become markup.
function build(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat(2).filter((child) => child !== null && child !== false));
  return node;
}
const element = (tag, attributes, ...children) => build(document.createElement(tag), attributes, children);
const shape = (tag, attributes, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const whole = (number) => number.toLocaleString("en");

// From -log10 p, since p itself may be too small for a float.
function pValue(neglog10p) {
  if (neglog10p === null) return "–";
  if (neglog10p < 3) return (10 ** -neglog10p).toFixed(3);
  const exponent = Math.ceil(neglog10p);
  const mantissa = (10 ** (exponent - neglog10p)).toFixed(1);
  return mantissa === "10.0" ? `1.0e-${exponent - 1}` : `${mantissa}e-${exponent}`;
}

// Acts on a click, and on the keys that press a button.
function onPress(selector, act) {
  const press = (event) => {
    const target = event.target.closest(selector);
    if (!target) return;
    event.preventDefault();
    act(target);
  };
  document.addEventListener("click", press);
  document.addEventListener("keydown", (event) => ["Enter", " "].includes(event.key) && press(event));
}

function download(name, blob) {
  const href = URL.createObjectURL(blob);
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

// Panels of one size as one picture, three to a row.
function tiled(panels) {
  if (panels.length === 1) return panels[0];
  const { width, height } = panels[0].viewBox.baseVal;
  const place = (panel, at) =>
    build(panel.cloneNode(true), { x: (at % 3) * width, y: Math.floor(at / 3) * height }, []);
  const size = { width: Math.min(3, panels.length) * width, height: Math.ceil(panels.length / 3) * height };
  return shape("svg", size, panels.map(place));
}

onPress("[data-save]", (button) => {
  const svg = new XMLSerializer().serializeToString(tiled([...button.closest("figure").querySelectorAll("svg")]));
  download(`${button.dataset.save}.svg`, new Blob([svg], { type: "image/svg+xml" }));
});

onPress("[data-file]", async ({ dataset }) => {
  const packed = new Blob([Uint8Array.from(atob(dataset.gzip), (letter) => letter.charCodeAt(0))]);
  const text = packed.stream().pipeThrough(new DecompressionStream("gzip"));
  download(dataset.file, await new Response(text, { headers: { "Content-Type": "application/octet-stream" } }).blob());
});
