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

/**
 * By name, its short form. Those that would come out the same, as most kernels of PyTorch do, get back the rarest
 * word of their template arguments.
 * @param {string[]} names @param {number} most
 */
export function shortenApart(names, most) {
  /** @type {Map<string, Set<string>>} */
  const twins = new Map();
  for (const name of names)
    twins.set(shorten(name, most), (twins.get(shorten(name, most)) ?? new Set()).add(name));
  const shown = new Map();
  for (const [short, group] of twins) {
    const wordsOf = [...group].map((name) => new Set(name.match(/[a-z_]\w*/gi)));
    const uses = (/** @type {string} */ word) => wordsOf.filter((words) => words.has(word)).length;
    [...group].forEach((name, i) => {
      const [word] = [...wordsOf[i]].sort((a, b) => uses(a) - uses(b) || b.length - a.length);
      const hint = word && uses(word) < group.size && `<…${shorten(word, most >> 1)}…>`;
      shown.set(name, hint ? shorten(name, most + 3 - hint.length).replace("<…>", hint) : short);
    });
  }
  return shown;
}
