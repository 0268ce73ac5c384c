// Describes one cell. Names, source and inputs enter the page only as text nodes.

const CONTEXT_LINES = 2;
const MOST_KILLERS_NAMED = 8;

/**
 * @param {string} tag
 * @param {string} className
 * @param {...(Node | string)} children
 * @returns {HTMLElement}
 */
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

/**
 * @param {Matrix} matrix
 * @param {Mutant} mutant
 * @param {number} column
 * @returns {HTMLElement[]}
 */
function describeCell(matrix, mutant, column) {
  const states = statesOf(matrix, mutant);
  const relation = matrix.order[column];
  const kills = states[relation] >= FIRST_KILLING_STATE;
  let { says } = STATES[states[relation]];
  if (kills && !matrix.known.edits) says = "kills this mutant";
  if (!kills && !matrix.known.reach && STATES[states[relation]].look !== "skipped") says = "does not kill this mutant";
  const facts = [mutant.status, mutant.operator, matrix.known.edits && mutant.id].filter(Boolean);
  return [
    element("h3", "", mutant.name),
    element("p", "note", facts.join(" · ")),
    ...diff(matrix, mutant),
    element("p", "", element("code", "", matrix.relations[relation]), ` ${says}.`),
    ...(kills && matrix.known.edits ? [failure(matrix, mutant, relation)] : []),
    killers(matrix, states),
  ];
}

/**
 * @param {Matrix} matrix
 * @param {Mutant} mutant
 * @returns {HTMLElement[]} Nothing where the source is unknown.
 */
function diff(matrix, mutant) {
  if (!Object.hasOwn(matrix.sources, mutant.file)) return [];
  const source = new TextEncoder().encode(matrix.sources[mutant.file]);
  const text = (from, to) => new TextDecoder().decode(source.subarray(from, to));
  const lines = (all) => all.split(/\r?\n/);
  const [start, end] = mutant.span;
  const above = lines(text(0, start));
  const below = lines(text(end));
  const [before, after] = [above.pop(), below.shift()];
  const edited = before + mutant.replacement + after;
  const parts = [
    ["same", " ", above.slice(-CONTEXT_LINES)],
    ["removed", "-", lines(before + text(start, end) + after)],
    ["added", "+", edited.trim() ? lines(edited) : []],
    ["same", " ", below.slice(0, CONTEXT_LINES)],
  ];
  const indents = parts.flatMap(([, , part]) => part.map((line) => line.search(/\S/)));
  const shared = Math.min(...indents.filter((indent) => indent >= 0));
  const rows = parts.flatMap(([look, sign, part]) =>
    part.map((line) => element("span", look, `${sign} ${line.slice(shared)}\n`)),
  );
  return [element("pre", "diff", ...rows)];
}

/**
 * @param {Matrix} matrix
 * @param {Mutant} mutant
 * @param {number} relation
 * @returns {HTMLElement}
 */
function failure(matrix, mutant, relation) {
  for (let at = 0; at < mutant.details.length; at += 2) {
    if (mutant.details[at] === relation) return element("pre", "failure", matrix.texts[mutant.details[at + 1]]);
  }
  const command = element("code", "", `morphrank show ${mutant.id}`);
  return element("p", "note", "The page holds no message for this cell. ", command, " prints all that the run recorded.");
}

/**
 * @param {Matrix} matrix
 * @param {Uint8Array} states
 * @returns {HTMLElement}
 */
function killers(matrix, states) {
  const all = matrix.order.filter((relation) => states[relation] >= FIRST_KILLING_STATE);
  if (all.length === 0) return element("p", "note", "No relation kills it.");
  const named = all.slice(0, MOST_KILLERS_NAMED).map((relation) => element("code", "", matrix.relations[relation]));
  const rest = all.length > named.length ? ` and ${all.length - named.length} more.` : ".";
  return element("p", "note", "Killed by ", ...named.flatMap((name) => [", ", name]).slice(1), rest);
}

