// What the page does. The elements and their data attributes are described in controls.py.

const MAX_STEPS = 8; // of the clock's record, which then fits a phone
const numbers = (text) => text.split(",").map(Number);

let layers = structuredClone(data.layers);
const free = data.inputs - data.state.length;
const inputs = [...new Array(free).fill(0), ...data.state];
/** Each field whose text is no valid number, with the message for it. While there is one, no result is shown. */
const problems = new Map();
/** The checked rows by their bits. A sample grows by each row that is put on the switches. */
let results = new Map();
let steps = 0;

/** The values of a network with real weights are rarely whole, and get fewer of their digits. */
function format(value) {
  return formatNumber(value, 3, data.exact ? 12 : 5);
}

function wordText(stages, place) {
  const [layer, ...units] = numbers(place);
  const values = picked(stages[layer].values, units).map(reading);
  return units.length > 1 ? formatWord(values) : format(values[0]);
}

/** Put the values for the current inputs everywhere that they show. */
function showValues() {
  const unknown = ({ sums }) => ({ sums: sums.map(() => NaN), values: sums.map(() => NaN) });
  const stages = trace(layers, inputs).map((stage, layer) => (layer && problems.size ? unknown(stage) : stage));
  for (const element of all("[data-unit]")) {
    const [layer, unit] = numbers(element.dataset.unit);
    const value = stages[layer].values[unit];
    element.classList.toggle("on", data.exact ? Boolean(value) : value > 0.5);
    (element.querySelector(".amount") ?? element).textContent = format(value);
    if (element.matches("button")) element.setAttribute("aria-pressed", value === 1);
  }
  for (const cell of all("[data-sum]")) {
    const [layer, unit] = numbers(cell.dataset.sum);
    cell.textContent = format(stages[layer].sums[unit]);
  }
  for (const element of all("[data-entry]")) {
    const [layer, row] = numbers(element.dataset.entry);
    element.classList.toggle("carrying", Boolean(stages[layer].values[row] ?? 1));
  }
  for (const field of all("[data-word]").filter((field) => field !== document.activeElement && !problems.has(field))) {
    field.value = wordText(stages, field.dataset.word);
  }
  showProblems();
  if (data.rows) showRows();
}

function showProblems() {
  const messages = (selector) => [...problems].filter(([field]) => field.matches(selector)).map(([, text]) => text);
  one("#problem").textContent = messages("[data-word]").join(" ");
  all("input[type=text]").forEach((field) => field.setAttribute("aria-invalid", problems.has(field)));
  all("#clock").forEach((button) => (button.disabled = problems.size > 0));
  document.body.classList.toggle("stale", problems.size > 0);
}

/** Bring the verdict, the truth table and the pictures up to date. */
function showRows() {
  const verdict = one("#verdict");
  if (problems.size) {
    [verdict.textContent, verdict.dataset.tone] = [[...problems.values()].at(-1), "bad"];
    return;
  }
  results.set(String(inputs), check(layers, [...inputs]));
  const checked = [...results.values()];
  verdict.textContent = verdictOn(checked, inputs);
  verdict.dataset.tone = checked.some((result) => result.broken) ? "bad" : data.source ? "good" : "";
  fillTruthTable(checked, inputs);
  const output = Number(one("#output")?.value ?? 0);
  const slice = () => checked.filter(({ row }) => String(row.slice(2)) === String(inputs.slice(2)));
  all("#square").forEach((svg) => drawSquare(svg, layers, slice(), output, data.names[1], inputs));
  all("#space").forEach((svg) => drawHidden(svg, layers, checked, output, inputs));
}

/** Check every row again, and bring the matrices and the diagram up to date with the weights. */
function showWeights() {
  for (const field of all("input[data-entry]")) {
    const [layer, row, column] = numbers(field.dataset.entry);
    const weight = weightAt(layers[layer], row, column);
    field.dataset.sign = Math.sign(weight);
    field.style.width = `${Math.max(field.value.length, field.defaultValue.length, 2) + 1.5}ch`;
    field.classList.toggle("edited", weight !== weightAt(data.layers[layer], row, column));
    drawWeight(layer, row, column, weight);
  }
  results = new Map([...results].map(([key, { row }]) => [key, check(layers, row)]));
  one("#restore").disabled = all("input[data-entry]").every((field) => field.value === field.defaultValue);
  showValues();
}

function drawWeight(layer, row, column, weight) {
  const [source, target] = [`${layer},${row}`, `${layer + 1},${column}`].map((unit) =>
    one(`.node[data-unit="${unit}"]`),
  );
  const text = formatNumber(weight, 2, 4);
  if (target && !source) target.querySelector(".bias").textContent = weight ? `bias ${text}` : "";
  if (!target || !source) return;
  const entry = `${layer},${row},${column}`;
  const edge = one(`.edge[data-entry="${entry}"]`) ?? (weight && addEdge(entry, source, target));
  if (!edge) return;
  edge.dataset.sign = Math.sign(weight);
  const [label, chip] = [edge.querySelector("text"), edge.querySelector("rect")];
  if (label.textContent === text) return;
  label.textContent = text;
  const width = Math.max(label.getBBox().width + 8, 16);
  chip.setAttribute("width", width);
  chip.setAttribute("x", label.getAttribute("x") - width / 2);
}

/** A weight that was 0 has no edge in the layout, so it gets a straight one. */
function addEdge(entry, source, target) {
  const [from, to] = [source, target].map((node) => node.querySelector("rect").getBBox());
  const [x0, y0, x1, y1] = [from.x + from.width, from.y + from.height / 2, to.x, to.y + to.height / 2];
  const [x, y] = [0.7 * x0 + 0.3 * x1, 0.7 * y0 + 0.3 * y1];
  const edge = addShape(one(".edges"), "g", { class: "edge", "data-entry": entry });
  addShape(edge, "path", { d: `M${x0},${y0}L${x1},${y1}`, fill: "none" });
  addShape(edge, "rect", { y: y - 7.5, height: 15, rx: 4 });
  addShape(edge, "text", { x, y, dy: "0.35em", "font-size": 11 });
  one(".edges").prepend(edge);
  return edge;
}

/** Read a field with `parse`. If that throws, note its message and return nothing. */
function parsed(field, parse) {
  problems.delete(field);
  try {
    return parse(field.value);
  } catch (error) {
    problems.set(field, `${field.getAttribute("aria-label")}: ${error.message}`);
  }
}

/** Set some inputs from outside their word's field. A word that held no valid number starts again from 0. */
function setInputs(units, bits) {
  for (const field of all("input[data-word]")) {
    const [, ...own] = numbers(field.dataset.word);
    if (own.some((unit) => units.includes(unit)) && problems.delete(field)) own.forEach((unit) => (inputs[unit] = 0));
  }
  units.forEach((unit, index) => (inputs[unit] = bits[index]));
  showValues();
}

function setState(bits, count, remark = "") {
  steps = count;
  one("#step").textContent = `Step ${steps}${remark}`;
  setInputs(
    bits.map((_, index) => free + index),
    bits,
  );
}

const nextState = (row) => trace(layers, row).at(-1).values.slice(-data.state.length);

/** Switch on as little as makes the state move, so that the first press of Clock shows something. */
function startMoving() {
  const units = [...Array(free).keys()];
  const choices = [[], ...units.slice(0, 8).map((unit) => [unit]), units];
  const moves = (lit) => String(nextState(inputs.map((bit, unit) => bit | lit.includes(unit)))) !== String(data.state);
  choices.find(moves)?.forEach((unit) => (inputs[unit] = 1));
}

on('.bit[data-unit^="0,"], .node[data-unit^="0,"]', "click", (element) => {
  const [, unit] = numbers(element.dataset.unit);
  setInputs([unit], [Number(!inputs[unit])]);
});

on("input[data-word]", "input", (field) => {
  const [, ...units] = numbers(field.dataset.word);
  const bits = parsed(field, (text) => parseWord(text, units.length));
  units.forEach((unit, index) => (inputs[unit] = bits?.[index] ?? NaN));
  showValues();
});

on("#truth, #square, #space", "click", (_, event) => {
  const row = event.target.closest("[data-row]")?.dataset.row;
  if (row) setInputs([...inputs.keys()], numbers(row));
});

on("#output", "change", showValues);

on("input[data-entry]", "input", (field) => {
  const [layer, row, column] = numbers(field.dataset.entry);
  // A field shows a real weight rounded, so its first text stands for all the digits.
  const weight = parsed(field, (text) => (text === field.defaultValue ? null : parseWeight(text)));
  if (weight !== undefined) setWeight(layers[layer], row, column, weight ?? weightAt(data.layers[layer], row, column));
  showWeights();
});

on("input[data-entry]", "keydown", (field, event) => {
  const direction = { ArrowUp: 1, ArrowDown: -1 }[event.key];
  if (!direction) return;
  event.preventDefault();
  const [layer, row, column] = numbers(field.dataset.entry);
  field.value = formatNumber(weightAt(layers[layer], row, column) + direction * (data.exact ? 1 : 0.1), 3, MAX_DIGITS);
  field.dispatchEvent(new Event("input"));
});

// The bar under the matrices stays on the screen while a weight is edited, and must not cover that weight.
for (const type of ["focus", "input"]) {
  on("input[data-entry]", type, (field) => {
    field.style.scrollMarginBottom = `${one(".bar").offsetHeight + 8}px`;
    field.scrollIntoView({ block: "nearest", inline: "nearest" });
  });
}

on("#restore", "click", () => {
  layers = structuredClone(data.layers);
  for (const field of all("input[data-entry]")) {
    field.value = field.defaultValue;
    problems.delete(field);
  }
  showWeights();
});

on("#clock", "click", () => {
  const [stages, next] = [trace(layers, inputs), nextState(inputs)];
  if (!next.every(isBit))
    return setState(inputs.slice(free), steps, ": it can't step, since the next state is not bits");
  for (const row of all("#record tr")) {
    addCell(row, row.dataset.record ? wordText(stages, row.dataset.record) : steps);
    if (row.cells.length > 1 + MAX_STEPS) row.deleteCell(1);
  }
  setState(
    next,
    steps + 1,
    String(next) === String(inputs.slice(free)) ? ": these inputs keep the state as it is" : "",
  );
});

on("#restart", "click", () => {
  all("#record td").forEach((cell) => cell.remove());
  setState(data.state, 0);
});

for (const number of data.rows ?? []) {
  const row = inputs.map((_, position) => (number >>> position) & 1);
  results.set(String(row), { row });
}
if (data.state.length) startMoving();
if (data.rows) showWeights();
else showValues();
