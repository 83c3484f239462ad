// The one script that stands in the page as it is. It inflates the style, the modules and the data, and starts main.js.
// An import map lets the modules stay as they are written, with no bundler.

/** @param {string} id */
function inflate(id) {
  const holder = document.getElementById(id);
  const text = holder?.textContent ?? "";
  const groups = new DataView(new ArrayBuffer((text.length / 5) * 4));
  // See append_base85 in src/output/html/shell.c.
  for (let at = 0; at < text.length; at += 5) {
    let group = 0;
    for (let i = at + 4; i >= at; i--) group = 85 * group + text.charCodeAt(i) - (text[i] > "<" ? 41 : 40);
    groups.setUint32((at / 5) * 4, group);
  }
  const bytes = groups.buffer.slice(0, Number(holder?.dataset.size));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
}

Object.assign(window, { inflatedData: inflate("data") });
inflate("modules").then((/** @type {Record<string, string>} */ { "style.css": style, ...modules }) => {
  document.head.appendChild(document.createElement("style")).textContent = style;
  const imports = Object.entries(modules).map(([name, text]) => [
    `sonde/${name}`,
    `data:text/javascript;charset=utf-8,${encodeURIComponent(text)}`,
  ]);
  const map = document.createElement("script");
  map.type = "importmap";
  map.textContent = JSON.stringify({ imports: Object.fromEntries(imports) });
  document.head.append(map);
  return import("sonde/main.js");
});
