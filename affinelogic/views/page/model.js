// The arithmetic of the page. A layer lists its entries in `rows`, `columns` and `weights`; its last row is the bias.

const ACTIVATIONS = {
  identity: (sum) => sum,
  relu: (sum) => Math.max(sum, 0),
  step: (sum) => Number(sum > 0),
  tanh: Math.tanh,
  sigmoid: (sum) => 1 / (1 + Math.exp(-sum)),
};

/** Each layer's sums and values, with the inputs as layer 0. */
function trace(layers, inputs) {
  const stages = [{ sums: inputs, values: inputs }];
  for (const { activation, width, rows, columns, weights } of layers) {
    const current = [...stages.at(-1).values, 1];
    const totals = new Array(width).fill(0);
    weights.forEach((weight, entry) => (totals[columns[entry]] += current[rows[entry]] * weight));
    const sums = totals.map((sum) => (Math.abs(sum - Math.round(sum)) < data.rounding ? Math.round(sum) : sum));
    stages.push({ sums, values: sums.map(ACTIVATIONS[activation]) });
  }
  return stages;
}

function entryOf(layer, row, column) {
  return layer.rows.findIndex((other, entry) => other === row && layer.columns[entry] === column);
}

function weightAt(layer, row, column) {
  return layer.weights[entryOf(layer, row, column)] ?? 0;
}

function setWeight(layer, row, column, weight) {
  const found = entryOf(layer, row, column);
  const entry = found < 0 ? layer.weights.length : found;
  [layer.rows[entry], layer.columns[entry], layer.weights[entry]] = [row, column, weight];
}

/** An output as it is read: as it stands if the weights were integers, and otherwise as 1 above 0.5. */
function reading(value) {
  return data.exact || Number.isNaN(value) ? value : Number(value > 0.5);
}

/** The source's outputs for a row, with null for a don't-care. Its gates are those of logic/circuit.py. */
function simulate({ gates, outputs, free }, row) {
  const nodes = [0, ...row];
  const value = (literal) => nodes[literal >> 1] ^ (literal & 1);
  for (const [op, fanins, weights, parameter] of gates) {
    const sum = fanins.reduce((total, x, j) => total + value(x) * (op === "TABLE" ? 1 << j : weights[j]), 0);
    if (op === "AND" || op === "THRESHOLD") nodes.push(Number(sum >= (op === "AND" ? fanins.length : parameter)));
    else nodes.push(op === "TABLE" ? (parameter >> sum) & 1 : Math.floor(sum / 2 ** parameter) % 2);
  }
  return outputs.map((literal, k) => (free && value(free[k]) ? null : value(literal)));
}

const targets = new Map();

/** What a row should give: the source's outputs or, without a source, those of the network before any edit. */
function expectedOf(row) {
  const key = row.join("");
  if (!targets.has(key)) {
    targets.set(key, data.source ? simulate(data.source, row) : trace(data.layers, row).at(-1).values.map(reading));
  }
  return targets.get(key);
}

/** One row's values, and which of its outputs are right. */
function check(layers, row) {
  const stages = trace(layers, row);
  const expected = expectedOf(row);
  const right = stages
    .at(-1)
    .values.map(reading)
    .map((bit, k) => (expected[k] === null ? isBit(bit) : expected[k] === bit));
  return { row, stages, expected, right, broken: right.includes(false) };
}

/** The part of a convex polygon where a function is positive, given its heights at the corners. */
function clipped(corners, heights) {
  return corners.flatMap((corner, i) => {
    const next = (i + 1) % corners.length;
    const share = heights[i] / (heights[i] - heights[next]);
    const crossing = corner.map((x, axis) => x + share * (corners[next][axis] - x));
    return [...(heights[i] > 0 ? [corner] : []), ...(heights[i] > 0 !== heights[next] > 0 ? [crossing] : [])];
  });
}

/** The polygons within some cells where an output reads as 1. `traced` gives the stages at a point.
 *
 * ReLU and step networks are linear between the lines of their units, so cutting the cells along those is exact.
 */
function regionsOf(layers, output, cells, traced) {
  const heightsIn = (cell, layer, unit) => {
    // After a step, sums are constant in a cell and jump on its edge, so they are taken at its middle.
    const stepped = layers.slice(0, layer).some(({ activation }) => activation === "step");
    const middle = [0, 1].map((axis) => cell.reduce((total, corner) => total + corner[axis], 0) / cell.length);
    return cell.map((corner) => traced(stepped ? middle : corner)[layer + 1].sums[unit]);
  };
  layers.slice(0, -1).forEach(({ activation, width }, layer) => {
    for (let unit = 0; unit < width && ["relu", "step"].includes(activation); unit++) {
      cells = cells.flatMap((cell) => {
        const heights = heightsIn(cell, layer, unit);
        if (Math.min(...heights) >= 0 || Math.max(...heights) <= 0) return [cell];
        return [
          clipped(cell, heights),
          clipped(
            cell,
            heights.map((height) => -height),
          ),
        ];
      });
    }
  });
  const crossing = data.crossings[layers.at(-1).activation];
  return cells.map((cell) =>
    clipped(
      cell,
      heightsIn(cell, layers.length - 1, output).map((sum) => sum - crossing),
    ),
  );
}
