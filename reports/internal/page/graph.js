
// The graph of several programs. They stand in one column, in the rows of their lanes, with the
// declared order on its left and the uses on its right. So it grows only downwards, and no edge
// crosses a name.

// The offset is from the middle of a name. It differs so that a thick edge hides no thin one.
const risks = {
  ordered: {rank: 0, offset: 3.5, sign: '', meaning: 'uses, and stops first'},
  unordered: {rank: 1, offset: 9, sign: '?', meaning: 'uses, and may outlive it'},
  late: {rank: 2, offset: 9, sign: '✕', meaning: 'used it after its exit'},
};
const widestTrack = 16;
const firstTrack = 30; // from the names: room for an arrowhead and a bend
const mostRemarks = 5;

const nodeMiddle = row => rowTop(row) + programRow / 2;

// assignTracks gives each edge a distance from the names. Edges of one look that lead to one
// program share theirs, and the short ones lie innermost.
function assignTracks(edges) {
  const bundles = new Map();
  for (const edge of edges) {
    const key = `${edge.to} ${edge.risk}`;
    bundles.set(key, [...bundles.get(key) ?? [], edge]);
  }
  const spans = [...bundles.values()].map(bundle => {
    const [low, high] = extent(bundle.flatMap(edge => [edge.from, edge.to]).filter(row => row >= 0));
    return {bundle, low, high};
  });
  const tracks = [];
  const trackOf = new Map();
  for (const span of spans.sort((a, b) => (a.high - a.low) - (b.high - b.low))) {
    const isClear = other => other.high < span.low || span.high < other.low || meetEndToEnd(span, other) || meetEndToEnd(other, span);
    let track = tracks.findIndex(others => others.every(isClear));
    if (track < 0) track = tracks.push([]) - 1;
    tracks[track].push(span);
    for (const edge of span.bundle) trackOf.set(edge, track);
  }
  return {trackOf, count: tracks.length};
}

// An edge arrives at the top of a name and leaves from its bottom, so a chain needs one track.
const meetEndToEnd = (upper, lower) =>
  upper.high === lower.low && upper.bundle[0].to === upper.high && lower.bundle[0].to !== lower.low;

// edgeShape leaves the names at x, to the left if outward is -1 and to the right if it is 1.
function edgeShape(edge, look, text, x, outward, reach) {
  const offset = risks[look]?.offset ?? 5;
  const arrives = nodeMiddle(edge.to) - offset;
  const leaves = edge.from < 0 ? arrives - 12 : nodeMiddle(edge.from) + offset;
  const bend = 5 * Math.sign(leaves - arrives);
  const far = x + outward * reach;
  const near = far - outward * 5;
  // It is drawn from its head, so that the dashes of edges that share a track fall together.
  const line = `M${x + outward * 7} ${arrives}H${near}Q${far} ${arrives} ${far} ${arrives + bend}V${leaves - bend}` +
    (edge.from < 0 ? '' : `Q${far} ${leaves} ${near} ${leaves}H${x}`);
  const shape = svg('g', {class: `edge ${look}`, 'data-from': edge.from, 'data-to': edge.to}, tip(text),
    svg('path', {class: 'shaft', d: line}), svg('path', {class: 'head', d: `M${x + outward} ${arrives}l${outward * 8} -4.5v9z`}));
  const signAt = edge.from < 0 ? leaves : leaves - 2 * bend;
  if (risks[look]?.sign) shape.append(riskSign(look, far, signAt));
  return shape;
}

const riskSign = (risk, x, y) => svg('g', {class: 'risk'}, svg('circle', {cx: x, cy: y, r: 7}),
  svg('text', {x, y: y + 3.5, 'text-anchor': 'middle'}, risks[risk].sign));

function graphLegend(declared, uses) {
  const entry = (look, text) => sample(text, svg('g', {class: `edge ${look}`},
    svg('path', {class: 'shaft', d: 'M0 9h24'}), risks[look]?.sign ? riskSign(look, 12, 9) : ''));
  const seen = Object.keys(risks).filter(risk => uses.some(use => use.risk === risk));
  return html('p', {class: 'legend quiet'},
    declared.length ? entry('declared', 'stops before') : html('span', {}, 'No order is declared.'),
    ...seen.map(risk => entry(risk, risks[risk].meaning)),
    uses.length ? '' : html('span', {}, 'No use was seen.'));
}

// graphRemarks puts the uses at risk into words, the worst first.
function graphRemarks(uses) {
  const atRisk = uses.filter(use => use.remark).sort((a, b) => risks[b.risk].rank - risks[a.risk].rank);
  const lines = atRisk.slice(0, mostRemarks).map(use => html('p', {class: `remark ${use.risk}`}, `${risks[use.risk].sign} ${use.text}`));
  if (atRisk.length > mostRemarks) lines.push(html('p', {class: 'quiet'}, `${atRisk.length - mostRemarks} more are under “programs”, below.`));
  return lines;
}

// singleOut fades the edges of all programs but one or, given none, brings them back.
function singleOut(plot, row) {
  for (const edge of plot.querySelectorAll('.edge')) {
    edge.classList.toggle('faded', row !== undefined && ![edge.dataset.from, edge.dataset.to].includes(String(row)));
  }
}

function programGraph({names, declared = [], uses = []}, width) {
  const before = assignTracks(declared);
  const used = assignTracks(uses);
  const leastSide = 72; // for its head
  const nameRoom = namesWidth(names, Math.max(width * .3, width - 2 * leastSide - 14 * (before.count + used.count)));
  const nodeWidth = Math.max(nameRoom + 16, 64);
  const free = width - nodeWidth - 2 * firstTrack - 10;
  const gap = Math.min(widestTrack, free / Math.max(1, before.count + used.count));
  const spare = free - gap * (before.count + used.count);
  const left = firstTrack + gap * before.count + spare / 2;
  const right = left + nodeWidth;
  const reach = (tracks, edge) => firstTrack + gap * tracks.trackOf.get(edge);
  const plot = svg('svg', {class: 'program-graph', width, height: rowTop(names.length) + 4, role: 'img', 'aria-label': 'declared order and observed use'},
    svg('text', {x: Math.max(left - 4, 56), y: 13, 'text-anchor': 'end'}, 'declared'),
    svg('text', {x: Math.min(right + 4, width - 58), y: 13}, 'observed'));
  for (const edge of declared) {
    plot.append(edgeShape(edge, 'declared', `${names[edge.from]} stops before ${names[edge.to]}`, left, -1, reach(before, edge)));
  }
  for (const use of uses.toSorted((a, b) => risks[a.risk].rank - risks[b.risk].rank)) {
    plot.append(edgeShape(use, use.risk, use.text, right, 1, reach(used, use)));
  }
  for (const [row, name] of names.entries()) {
    const y = nodeMiddle(row);
    const node = svg('g', {class: 'node'}, tip(name), svg('rect', {x: left, width: nodeWidth, y: y - 13, height: 26, rx: 5}),
      svg('text', {class: 'program-name', x: left + nodeWidth / 2, y: y + 5, 'text-anchor': 'middle'}, fitted(name, nameRoom, nameFont)));
    node.onpointerenter = () => singleOut(plot, row);
    node.onpointerleave = () => singleOut(plot);
    plot.append(node);
  }
  return [plot, graphLegend(declared, uses), ...graphRemarks(uses)];
}

// drawPictures sets a side's lanes beside its graph. Each is drawn once its box has a width.
function drawPictures(holder, {name, pictures}) {
  const heading = (title, note) => html('h2', {}, name ? `${name}: ${title}` : title[0].toUpperCase() + title.slice(1),
    html('span', {class: 'quiet'}, ` ${note}`));
  const lanes = html('div', {}, heading(`the ${pictures.stop?.deploy ?? 'stop'}`, pictures.trial));
  const graph = html('div', {}, heading('order and use', 'over all trials'));
  holder.append(html('div', {class: 'pictures'}, lanes, pictures.graph ? graph : ''));
  lanes.append(...pictures.stop ? programLanes(pictures.stop, lanes.clientWidth) : [html('p', {class: 'quiet'}, 'No trial came as far as its stop.')]);
  if (pictures.graph) graph.append(...programGraph(pictures.graph, graph.clientWidth));
}
