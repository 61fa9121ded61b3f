// The picture of one hit: a panel of its last two members for each genotype of the others.
//
// A cell has `counts`, its controls and cases, and an `estimate`: a value, then the ends of its interval if it has one.
// The samples of a quantitative trait stand as controls.

const [HIGH, LOW, INK, MUTED] = ["#d55e00", "#0072b2", "#1c2430", "#5d6878"];
const [CELL_WIDTH, CELL_HEIGHT, LEFT, TOP] = [108, 108, 42, 40];
const MIDDLE = CELL_WIDTH / 2;

const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
const samplesIn = (cell) => sum(cell.counts);

// Writes ratios with two decimals, and other numbers to the first digit of the narrowest interval's standard error.
function writer(estimates, areRatios) {
  const errors = estimates.filter((estimate) => estimate?.[2] > estimate?.[1]).map(([, low, high]) => (high - low) / 4);
  const decimals = errors.length ? Math.min(20, Math.max(0, -Math.floor(Math.log10(Math.min(...errors))))) : 2;
  const number = (value) => {
    const text = value.toFixed(areRatios ? (value < 10 ? 2 : 0) : decimals);
    return (text.length > 7 ? value.toExponential(1) : text).replace(/^-/, "−");
  };
  return { number, range: ([, low, high]) => `${number(low)} to ${number(high)}` };
}

// Each style gives a cell's excess, which tints it fully at 1, its marks and its label, and the legend's keys.
function classStyle(cells) {
  const totals = [0, 1].map((side) => Math.max(1, sum(cells.map(({ counts }) => counts[side]))));
  const tallest = Math.max(...cells.flatMap(({ counts }) => counts.map((count, side) => count / totals[side])));
  const [names, colours] = [
    ["controls", "cases"],
    [LOW, HIGH],
  ];
  const bar = (count, side) => {
    const height = (52 * count) / totals[side] / tallest;
    const [x, y] = [MIDDLE + (side ? -23 : 23), CELL_HEIGHT - 36 - height];
    return [
      shape("rect", { x: x - 14, y, width: 28, height, fill: colours[side] }),
      shape("text", { x, y: y - 4, "font-size": 11, class: `${names[side]}-count` }, whole(count)),
    ];
  };
  return {
    // Against the whole cohort, since the first cell may itself be extreme, and full at four times the odds. Two
    // average samples are added so that a nearly empty cell stays pale.
    excess({ counts }) {
      const [ofControls, ofCases] = counts.map((count, side) => count / totals[side] + 2 / sum(totals));
      return Math.log2(ofCases / ofControls) / 2;
    },
    marks: ({ counts }) => counts.flatMap(bar),
    label: (value) => `OR ${value}`,
    keys: [1, 0].map((side) => [colours[side], `${whole(totals[side])} ${names[side]}`]),
  };
}

function meanStyle(cells) {
  const known = cells.filter(({ estimate }) => estimate);
  const samples = sum(known.map(samplesIn));
  const mean = sum(known.map((cell) => samplesIn(cell) * cell.estimate[0])) / samples;
  // The interval of a cell of a few samples would flatten all the others, so it may run off the scale.
  const values = known.flatMap((cell) => (samplesIn(cell) < 10 ? [cell.estimate[0]] : cell.estimate));
  const [least, most] = [Math.min(...values), Math.max(...values)];
  const span = most - least || 1;
  const y = (value) => Math.min(70, Math.max(4, 64 - (54 * (value - least)) / span));
  return {
    excess: (cell) => ((cell.estimate[0] - mean) / span) * 2 * Math.min(1, samplesIn(cell) / 10),
    marks({ estimate: [value, low = value, high = value], counts }) {
      const colour = value > mean ? HIGH : LOW;
      return [
        shape("path", { d: `M6 ${y(mean)}H${CELL_WIDTH - 6}`, stroke: MUTED, "stroke-dasharray": "3 3" }),
        shape("path", { d: `M${MIDDLE - 22} ${y(low)}V${y(high)}`, stroke: colour, "stroke-width": 2 }),
        shape("circle", { cx: MIDDLE - 22, cy: y(value), r: 3.5, fill: colour }),
        shape(
          "text",
          {
            x: CELL_WIDTH - 6,
            y: y(mean) > 36 ? 16 : 68,
            "text-anchor": "end",
            "font-size": 11,
            class: "samples-count",
          },
          `n = ${whole(counts[0])}`,
        ),
      ];
    },
    label: (value) => value,
    keys: [[MUTED, `${whole(samples)} samples`]],
  };
}

function drawCell(cell, style, write) {
  const size = { x: 1, y: 1, width: CELL_WIDTH - 2, height: CELL_HEIGHT - 2, rx: 4 };
  const ground = shape("rect", { ...size, fill: "#f5f6f8" });
  if (!samplesIn(cell))
    return [ground, shape("text", { x: MIDDLE, y: CELL_HEIGHT / 2 + 4, fill: MUTED }, "no samples")];
  const [excess, { estimate }] = [style.excess(cell), cell];
  const label = style.label(estimate ? write.number(estimate[0]) : "–");
  return [
    ground,
    shape("rect", { ...size, fill: excess > 0 ? HIGH : LOW, "fill-opacity": 0.3 * Math.min(1, Math.abs(excess)) }),
    style.marks(cell),
    shape("text", { x: MIDDLE, y: CELL_HEIGHT - 21, "font-weight": 600, class: "estimate" }, label),
    estimate?.length > 1 &&
      shape("text", { x: MIDDLE, y: CELL_HEIGHT - 7, "font-size": 11, class: "interval" }, write.range(estimate)),
  ];
}

function drawPanels({ members, cells }, isQuantitative) {
  const style = (isQuantitative ? meanStyle : classStyle)(cells);
  const write = writer(
    cells.map(({ estimate }) => estimate),
    !isQuantitative,
  );
  const copies = (cell, member) => Math.floor(cell / 3 ** (members.length - 1 - member)) % 3;
  // Inbred lines and haploids have no heterozygotes.
  const occurring = members.map((_, member) =>
    [0, 1, 2].filter((wanted) => cells.some((cell, at) => samplesIn(cell) && copies(at, member) === wanted)),
  );
  const outer = members.slice(0, -2);
  const [down, across] = members.slice(-2);
  const [rows, columns] = occurring.slice(-2);
  const top = TOP + 18 * outer.length + (outer.length ? 12 : 0);
  const [width, height] = [LEFT + 3 * CELL_WIDTH + 4, top + rows.length * CELL_HEIGHT + 26];
  const left = LEFT + ((3 - columns.length) * CELL_WIDTH) / 2;
  const middleX = LEFT + 1.5 * CELL_WIDTH;
  const upright = (x, y, text, attributes) =>
    shape("text", { transform: `translate(${x} ${top + y * CELL_HEIGHT})rotate(-90)`, ...attributes }, text);
  const muted = { fill: MUTED, class: "genotype" };
  const font = { "font-family": "Helvetica, Arial, sans-serif", "font-size": 12, "text-anchor": "middle", fill: INK };

  const panel = (first) =>
    shape(
      "svg",
      {
        width,
        height,
        viewBox: `0 0 ${width} ${height}`,
        ...font,
        role: "figure",
        "aria-label": "The trait by genotype",
      },
      shape("rect", { width, height, fill: "#fff" }),
      outer.map(({ id, genotypes }, at) =>
        shape("text", { x: middleX, y: 22 + 18 * at, "font-weight": 600 }, `${id}: ${genotypes[copies(first, at)]}`),
      ),
      shape("text", { x: middleX, y: top - 24 }, across.id),
      columns.map((of, j) =>
        shape("text", { x: left + (j + 0.5) * CELL_WIDTH, y: top - 6, ...muted }, across.genotypes[of]),
      ),
      upright(left - 26, rows.length / 2, down.id),
      rows.map((of, i) => upright(left - 7, i + 0.5, down.genotypes[of], muted)),
      rows.map((row, i) =>
        columns.map((column, j) => {
          const transform = `translate(${left + j * CELL_WIDTH} ${top + i * CELL_HEIGHT})`;
          return shape("g", { transform }, drawCell(cells[first + 3 * row + column], style, write));
        }),
      ),
      style.keys.map(([fill, name], at) => [
        shape("rect", { x: left + 2 + at * 140, y: height - 17, width: 10, height: 10, fill }),
        shape("text", { x: left + 17 + at * 140, y: height - 8, "text-anchor": "start" }, name),
      ]),
    );
  const firsts = Array.from({ length: cells.length / 9 }, (_, at) => 9 * at);
  return firsts.filter((first) => outer.every((_, at) => occurring[at].includes(copies(first, at)))).map(panel);
}
