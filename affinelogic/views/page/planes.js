// The two pictures: the square of the inputs, and the space of the last hidden layer.

const [SIDE, LEFT, TOP, DISC] = [200, 34, 2, 10]; // in pixels, within the view box that lesson.py gives
const CURVE_CELLS = 28; // along each side, for a boundary that tanh or sigmoid units bend

function addShape(parent, name, attributes, text = "") {
  const shape = parent.appendChild(document.createElementNS("http://www.w3.org/2000/svg", name));
  Object.entries(attributes).forEach(([key, value]) => shape.setAttribute(key, value));
  shape.textContent = text;
  return shape;
}

const moved = (point, direction, distance) => point.map((x, axis) => x + distance * direction[axis]);
const distance = (p, q) => Math.hypot(p[0] - q[0], p[1] - q[1]);
const pathOf = (polygons) => polygons.filter((corners) => corners.length).map((corners) => `M${corners.join("L")}z`);

/** A window from `low` to `high` on two coordinates. It keeps its labels apart by noting the places that are taken. */
class Plane {
  constructor(svg, names, low, high, ticks) {
    Object.assign(this, { low, high, taken: [] });
    svg.replaceChildren();
    addShape(svg, "text", { x: LEFT + SIDE / 2, y: TOP + SIDE + 26, class: "axis" }, names[0]);
    const middle = TOP + SIDE / 2;
    const transform = names[1].length > 2 ? `translate(-12 ${middle}) rotate(-90)` : `translate(-4 ${middle})`;
    addShape(svg, "text", { class: "axis", transform }, names[1]);
    const label = (value) => formatNumber(Number(value.toPrecision(2)), 1, 2);
    for (const x of ticks[0]) addShape(svg, "text", { x: LEFT + this.at([x, 0])[0], y: TOP + SIDE + 10 }, label(x));
    for (const y of ticks[1]) {
      addShape(svg, "text", { x: LEFT - 3, y: TOP + this.at([0, y])[1], "text-anchor": "end" }, label(y));
    }
    this.window = addShape(svg, "svg", { x: LEFT, y: TOP, width: SIDE, height: SIDE });
    addShape(this.window, "rect", { width: SIDE, height: SIDE, class: "ground" });
  }

  /** A point's place in pixels. */
  at(point) {
    const [x, y] = point.map((value, axis) => (SIDE * (value - this.low[axis])) / (this.high[axis] - this.low[axis]));
    return [x, SIDE - y];
  }

  /** The window as a grid of square cells. */
  cells(count) {
    const corner = (...place) =>
      place.map((i, axis) => this.low[axis] + (i / count) * (this.high[axis] - this.low[axis]));
    const steps = [...Array(count).keys()];
    return steps.flatMap((i) =>
      steps.map((j) => [corner(i, j), corner(i + 1, j), corner(i + 1, j + 1), corner(i, j + 1)]),
    );
  }

  shade(polygons) {
    const d = pathOf(polygons.map((corners) => corners.map((corner) => this.at(corner)))).join("");
    addShape(this.window, "path", { d, class: "region" });
  }

  /** Take the first place at which a label, of half the size `margins`, has enough room; or else the roomiest. */
  roomiest(places, margins, enough) {
    const gap = ([x, y], other) => Math.hypot(Math.max(Math.abs(x - other[0]) - margins[0], 0), y - other[1]);
    const room = (place) => Math.min(...this.taken.map((other) => gap(place, other)));
    const inside = places.filter((place) => place.every((x, axis) => x > margins[axis] && x < SIDE - margins[axis]));
    const best = inside.find((place) => room(place) > enough) ?? inside.sort((p, q) => room(q) - room(p))[0];
    if (best) this.taken.push(best);
    return best;
  }

  /** The line w·p + offset = 0, with a named arrow to its positive side. The stroke lies on that side of the line,
   * so two units that share a line both show. */
  line(w, offset, name, colour) {
    const normal = [w[0] * (this.high[0] - this.low[0]), -w[1] * (this.high[1] - this.low[1])];
    const length = Math.hypot(...normal);
    if (!length) return;
    const across = normal.map((x) => x / length);
    const along = [across[1], -across[0]];
    const height = offset + (w[0] * (this.low[0] + this.high[0]) + w[1] * (this.low[1] + this.high[1])) / 2;
    const foot = moved([SIDE / 2, SIDE / 2], across, 1.3 - (SIDE * height) / length);
    const group = addShape(this.window, "g", { class: "line", "data-colour": colour });
    addShape(group, "path", { d: `M${moved(foot, along, -SIDE)}L${moved(foot, along, SIDE)}` });
    const half = 4 * name.length;
    const reach = 18 + Math.abs(across[0]) * half + Math.abs(across[1]) * 6;
    const shifts = [...Array(29).keys()].map((i) => 10 * Math.ceil(i / 2) * (-1) ** i);
    const places = shifts.map((shift) => moved(moved(foot, along, shift), across, reach));
    const place = name && this.roomiest(places, [half + 2, 8], 3.5 * DISC);
    if (!place) return;
    const tip = moved(place, across, 15 - reach);
    const [left, right] = [-3.5, 3.5].map((side) => moved(moved(tip, across, -5), along, side));
    addShape(group, "path", { d: `M${moved(place, across, -reach)}L${tip}M${left}L${tip}L${right}` });
    addShape(group, "text", { x: place[0], y: place[1] }, name);
  }

  /** A disc for the rows at one place, with what they should give. It is framed if the network gets one wrong. */
  disc([x, y], results, output, current) {
    const wanted = [...new Set(results.map((result) => result.expected[output]))].filter((value) => value !== null);
    const classes = ["disc", wanted.length === 1 && wanted[0] > 0.5 && "one", wanted.length > 1 && "mixed"];
    const group = addShape(this.window, "g", { class: classes.filter(Boolean).join(" "), "data-row": results[0].row });
    if (results.some((result) => String(result.row) === String(current))) {
      addShape(group, "circle", { cx: x, cy: y, r: DISC + 3, class: "halo" });
    }
    addShape(group, "circle", { cx: x, cy: y, r: DISC });
    addShape(group, "text", { x, y }, wanted.length > 1 ? "≠" : (wanted[0] ?? "×"));
    if (results.some((result) => !result.right[output])) {
      addShape(group, "rect", { x: x - DISC - 5, y: y - DISC - 5, width: 2 * DISC + 10, height: 2 * DISC + 10 });
    }
  }
}

/** Draw the regions and the first layer's lines over two inputs. The other inputs keep their values in `rows`. */
function drawSquare(svg, layers, results, output, names, current) {
  const plane = new Plane(
    svg,
    data.names[0],
    [-0.5, -0.5],
    [1.5, 1.5],
    [
      [0, 1],
      [0, 1],
    ],
  );
  const others = results[0].row.slice(2);
  const curved = layers.slice(0, -1).some(({ activation }) => ["tanh", "sigmoid"].includes(activation));
  const cells = plane.cells(curved ? CURVE_CELLS : 1);
  plane.shade(regionsOf(layers, output, cells, (point) => trace(layers, [...point, ...others])));
  const places = results.map(({ row }) => plane.at(row.slice(0, 2)));
  plane.taken.push(...places);
  const named = names.length <= data.namedLines;
  trace(layers, [0, 0, ...others])[1].sums.forEach((offset, unit) => {
    if (layers.length > 1 ? layers[0].activation === "identity" : unit !== output) return;
    const w = [0, 1].map((row) => weightAt(layers[0], row, unit));
    plane.line(w, offset, named ? names[unit] : "", named ? unit : "thin");
  });
  results.forEach((result, index) => plane.disc(places[index], [result], output, current));
}

/** Draw each row at its values in the last hidden layer, and the line at which the output turns from 0 to 1.
 *
 * With more than two units, each axis is what half of them add to the output's sum, so the line is still exact.
 */
function drawHidden(svg, layers, results, output, current) {
  const units = data.names.at(-2);
  const weights = units.map((_, row) => weightAt(layers.at(-1), row, output));
  const split = Math.ceil(units.length / 2);
  const halves = (list) => [list.slice(0, split), list.slice(split)];
  const many = units.length > 2;
  const pointOf = ({ stages }) => {
    const values = stages.at(-2).values.map((value, unit) => value * (many ? weights[unit] : 1));
    return halves(values).map((half) => half.reduce((total, value) => total + value, 0));
  };
  const spans = [0, 1].map((axis) => [Math.min, Math.max].map((end) => end(...results.map((it) => pointOf(it)[axis]))));
  const borders = spans.map(([low, high]) => (high - low > 0.05 ? 0.4 * (high - low) : 0.8));
  const names = halves(units).map((half) => (half.length > 1 ? `${half[0]} to ${half.at(-1)}` : (half[0] ?? "")));
  const plane = new Plane(
    svg,
    names.map((name) => (many ? `${name}, weighted` : name)),
    spans.map(([low], axis) => low - borders[axis]),
    spans.map(([, high], axis) => high + borders[axis]),
    spans.map((span, axis) => (!names[axis] ? [] : span[1] - span[0] > 0.05 ? span : [span[0]])),
  );
  const w = many ? [1, 1] : [weights[0], weights[1] ?? 0];
  const offset = weightAt(layers.at(-1), units.length, output) - data.crossings[layers.at(-1).activation];
  plane.shade(
    plane.cells(1).map((cell) =>
      clipped(
        cell,
        cell.map(([x, y]) => w[0] * x + w[1] * y + offset),
      ),
    ),
  );
  plane.line(w, offset, "", "output");
  const groups = new Map(); // rows whose discs would overlap share one
  for (const result of results) {
    const place = plane.at(pointOf(result));
    const leader = [...groups.keys()].find((other) => distance(place, other) < 2 * DISC) ?? place;
    groups.set(leader, [...(groups.get(leader) ?? []), result]);
  }
  plane.taken.push(...groups.keys());
  for (const [place, members] of groups) {
    plane.disc(place, members, output, current);
    const labels = members.map(({ row }) => data.order.map((position) => row[position]).join(""));
    const text = labels.join(", ").length > 12 ? `${labels[0]}…` : labels.join(", ");
    const half = 3.5 * text.length;
    const shifts = [
      [0, -23],
      [0, 23],
      [half + 18, 0],
      [-half - 18, 0],
    ];
    const spot = plane.roomiest(
      shifts.map((shift) => moved(place, shift, 1)),
      [half, 7],
      1.7 * DISC,
    );
    if (spot) addShape(plane.window, "text", { x: spot[0], y: spot[1], class: "row" }, text);
  }
}
