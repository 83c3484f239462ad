// Drawing in CSS pixels and in the theme's colours.

/** Sizes a canvas, which must be in the document, and clears it. @param {HTMLCanvasElement} canvas @param {number} height */
export function startDrawing(canvas, height) {
  canvas.style.height = `${height}px`;
  const width = canvas.clientWidth;
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.scale(devicePixelRatio, devicePixelRatio);
  const style = getComputedStyle(canvas);
  pen.font = `12px ${style.fontFamily}`;
  pen.textBaseline = "middle";
  /** @type {Record<string, string>} */
  const known = {};
  /** A variable of style.css. @param {string} name */
  const colour = (name) => (known[name] ??= style.getPropertyValue(`--${name}`));
  return { pen, width, colour };
}

/** Colours in even steps through some that are written as #rrggbb. @param {string[]} stops @param {number} count */
export function ramp(stops, count) {
  const channels = stops.map((stop) => [1, 3, 5].map((at) => parseInt(stop.trim().slice(at, at + 2), 16)));
  return Array.from({ length: count }, (_, step) => {
    const place = (step / (count - 1)) * (stops.length - 1);
    const low = Math.min(Math.floor(place), stops.length - 2);
    const mixed = channels[low].map((value, i) => value + (channels[low + 1][i] - value) * (place - low));
    return `rgb(${mixed.map(Math.round).join(" ")})`;
  });
}

/** Where the pointer is, from 0 to 1 each way. @param {MouseEvent} event @param {Element} element */
export function pointerShare(event, element) {
  const { left, top, width, height } = element.getBoundingClientRect();
  const clamp = (/** @type {number} */ share) => Math.min(Math.max(share, 0), 1 - 1e-9);
  return { x: clamp((event.clientX - left) / width), y: clamp((event.clientY - top) / height) };
}

/** At most `most` round values from `start` to `end`. @param {number} start @param {number} end @param {number} most */
export function ticks(start, end, most) {
  const least = (end - start) / Math.max(1, most);
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
  const first = Math.ceil(start / step);
  return Array.from({ length: Math.floor(end / step) - first + 1 }, (_, i) => (first + i) * step);
}
