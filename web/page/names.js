// Long names of functions, cut as src/output/report/glyphs.c cuts them for a terminal.

/** Empties the lists of template arguments that lie within `kept` others. @param {string} name @param {number} kept */
function foldTemplates(name, kept) {
  let depth = 0;
  return name.replace(/operator[<>=-]*|[<>]|(?:(?!operator)[^<>])+/g, (part) => {
    if (part === ">" && depth) depth--;
    const shown = depth <= kept ? part : "";
    return part === "<" && depth++ === kept ? `${shown}…` : shown;
  });
}

/** Template arguments go first, then the outer scopes, and then the middle. @param {string} name @param {number} most  characters */
export function shorten(name, most) {
  for (let kept = 2; kept >= 0 && name.length > most; kept--) name = foldTemplates(name, kept);
  if (name.length <= most) return name;
  const scopeEnd = name.indexOf("::", name.length - most - 1);
  if (scopeEnd >= 0) return `…${name.slice(scopeEnd + 2)}`;
  const last = name.replace(/^.*::/, "");
  const head = Math.floor(most / 2);
  return `${last.slice(0, head)}…${last.slice(last.length - (most - head - 1))}`;
}
