
// The stop of several programs in one trial: a lane for each, on one axis. Its times are in µs.

const programRow = 38;
const programTop = 22; // above the first row, for the heads of the columns
const cutWidth = 28;
const endPaints = {clean: 'var(--ink)', unclean: 'var(--inconclusive)', killed: 'var(--violated)', unstopped: 'var(--quiet)'};
const nameFont = '600 13px system-ui, sans-serif';
const captionFont = '12px system-ui, sans-serif';
const ruler = document.createElement('canvas').getContext('2d');

const tip = text => svg('title', {}, text);
const rowTop = row => programTop + row * programRow;
const barMiddle = row => rowTop(row) + 26;

function textWidth(text, font) {
  ruler.font = font;
  return ruler.measureText(text).width;
}

// fitted cuts the middle out of a text that is too wide, since names often differ only at their ends.
function fitted(text, width, font) {
  const letters = [...text];
  for (let kept = Math.min(letters.length - 1, 200); kept > 1 && textWidth(text, font) > width; kept--) {
    text = [...letters.slice(0, Math.ceil(kept / 2)), '…', ...letters.slice(-Math.floor(kept / 2))].join('');
  }
  return text;
}

const namesWidth = (names, most) => Math.min(most, Math.ceil(extent(names.map(name => textWidth(name, nameFont)))[1]));

// idleStretches returns those in which nothing happens, if they are so long that a drain beside
// them could not be seen: the wait for a KILL after ten seconds, say.
function idleStretches(times, lanes) {
  const shortestIdle = 250_000;
  const shortestDrain = extent(lanes.filter(lane => lane.drain).map(({drain}) => drain.to - drain.from))[0];
  const gaps = times.slice(1).map((to, i) => ({from: times[i], to, length: to - times[i]})).sort((a, b) => a.length - b.length);
  let busy = 0;
  for (const [i, gap] of gaps.entries()) {
    const dwarfs = busy >= shortestDrain && gap.length > Math.max(10 * busy, shortestIdle);
    if (dwarfs) return gaps.slice(i).sort((a, b) => a.from - b.from);
    busy += gap.length;
  }
  return [];
}

// stopAxis spans what happened. It takes in the end of a grace only if that costs the rest little.
function stopAxis({lanes, late = [], deploy}, left, right) {
  const moments = lanes.flatMap(lane => [lane.hook?.from, lane.hook?.to, lane.drain?.from, lane.drain?.to, lane.frozen, lane.exit,
    ...[lane.restart, lane.start, lane.runs, lane.traffic, ...lane.failures ?? []].flatMap(span => [span?.from, span?.to])]);
  const times = [0, ...moments, ...late.map(use => use.at)].filter(at => at !== undefined).sort((a, b) => a - b);
  const cuts = deploy ? [] : idleStretches(times, lanes); // in a deploy, traffic goes on all the time
  const cutBefore = at => cuts.reduce((sum, cut) => sum + Math.min(Math.max(at - cut.from, 0), cut.length), 0);
  const busy = Math.max(times.at(-1) - cutBefore(Infinity), 1);
  const nearEnds = lanes.map(lane => lane.grace?.ends).filter(ends => ends <= times.at(-1) + busy / 2);
  const end = Math.max(times.at(-1), 1, ...nearEnds);
  const cutPixels = Math.min(cutWidth, (right - left) / 2 / cuts.length);
  const kept = Math.max(end - cutBefore(end), 1);
  const even = scale(0, kept / 1000, 0, right - left - cuts.length * cutPixels);
  const cutsPassed = at => cuts.reduce((sum, cut) => sum + Math.min(Math.max((at - cut.from) / cut.length, 0), 1), 0);
  const place = at => left + even((at - cutBefore(at)) / 1000) + cutsPassed(at) * cutPixels;

  const spacing = 1000 * (even.ticks[1] ?? kept / 1000);
  const ticks = [];
  const starts = [0, ...cuts.map(cut => cut.to)];
  for (const [i, from] of starts.entries()) {
    const to = cuts[i]?.from ?? end;
    const round = [];
    for (let n = Math.ceil(from / spacing); n * spacing <= to; n++) round.push(n * spacing);
    for (const at of round.length ? round : [Math.round(from / 1000) * 1000]) {
      if (!ticks.length || place(at) - place(ticks.at(-1)) >= 42) ticks.push(at);
    }
  }
  return {place, ticks, cuts, end, left, right};
}

function axisShapes(axis, bottom) {
  return axis.ticks.flatMap(at => [
    svg('line', {class: 'grid', x1: axis.place(at), x2: axis.place(at), y1: programTop, y2: bottom + 4}),
    svg('text', {class: 'tick', x: axis.place(at), y: bottom + 17, 'text-anchor': 'middle'}, String(Number((at / 1000).toFixed(3)))),
  ]);
}

function cutShape(cut, axis, bottom) {
  const x = (axis.place(cut.from) + axis.place(cut.to)) / 2;
  return svg('g', {class: 'cut'}, tip(`${short(cut.length / 1e6)} s are cut out here`),
    svg('rect', {x: x - 3, width: 6, y: programTop, height: bottom - programTop + 4}),
    svg('path', {d: `M${x - 3} ${programTop}V${bottom + 4}m6 0V${programTop}`}));
}

const stretch = (look, from, to, y, height) =>
  svg('rect', {class: look, x: from, width: Math.max(2, to - from), y: y - height / 2, height});

// The marks are functions of a place, so that the legend can show the very same.
const laneMarks = {
  wait: (from, to, y) => svg('line', {class: 'wait', x1: from, x2: to, y1: y, y2: y}),
  hook: (from, to, y) => stretch('hook', from, to, y, 6),
  drain: (from, to, y) => stretch('drain', from, to, y, 10),
  restart: (from, to, y, failed) => stretch(failed ? 'restart failed' : 'restart', from, to, y, 6),
  traffic: (from, to, y) => stretch('traffic', from, to, y, 18),
  start: (from, to, y, failed) => stretch(failed ? 'start failed' : 'start', from, to, y, 6),
  runs: (from, to, y) => stretch('runs', from, to, y, 6),
  failure: (from, to, y, failed) => stretch(failed ? 'failure' : 'failure allowed', from, Math.max(to, from + 3), y + 6, 6),
  closed: (x, y) => svg('path', {class: 'closed', d: `M${x - 4} ${y - 10}h8l-4 6z`}),
  frozen: (from, to, y) => svg('line', {class: 'frozen', x1: from, x2: to, y1: y, y2: y}),
  grace: (from, to, y) => stretch('grace', from, to, y, 14),
  graceEnd: (x, y) => svg('path', {class: 'grace-end', d: `M${x - 4} ${y - 8}h4v16h-4`}),
  graceBeyond: (x, y) => svg('path', {class: 'grace-beyond', d: `M${x - 9} ${y - 4}l4 4l-4 4m5 -8l4 4l-4 4`}),
  signal: (x, y) => svg('path', {class: 'asked', d: `M${x} ${y - 8}v16`}),
  exit: (x, y, end) => end === 'killed'
    ? svg('path', {class: 'kill', d: `M${x - 5} ${y - 5}l10 10m0 -10l-10 10`})
    : svg('circle', {class: 'exit', cx: x, cy: y, r: 5, fill: endPaints[end]}),
  late: (x, from, to) => {
    const sign = Math.sign(to - from);
    return svg('g', {class: 'late-use'}, svg('circle', {cx: x, cy: from, r: 3}),
      svg('path', {d: `M${x} ${from}V${to - 7 * sign}h-3l3 ${6 * sign}l3 ${-6 * sign}h-3`}));
  },
};

const waitsItsTurn = lane => !lane.traffic && !lane.start && !lane.runs;

function laneShapes(lane, y, {place, end, left, right}) {
  const edge = right + 16;
  const shapes = [];
  const turn = lane.hook?.from ?? lane.drain?.from ?? lane.exit;
  const draw = (mark, span) => span && shapes.push(fill(mark(place(span.from), place(span.to), y, span.failed), {}, [tip(span.text)]));
  draw(laneMarks.traffic, lane.traffic);
  draw(laneMarks.start, lane.start);
  draw(laneMarks.runs, lane.runs);
  if (waitsItsTurn(lane) && turn > 0) shapes.push(laneMarks.wait(left, place(turn), y));
  if (lane.hook && lane.drain) shapes.push(laneMarks.wait(place(lane.hook.to), place(lane.drain.from), y));
  if (lane.grace && waitsItsTurn(lane)) {
    const inView = lane.grace.ends <= end;
    const x = inView ? place(lane.grace.ends) : edge;
    shapes.push(laneMarks.grace(place(lane.drain.from), x, y), inView ? laneMarks.graceEnd(x, y) : laneMarks.graceBeyond(x, y));
  }
  if (lane.hook) shapes.push(laneMarks.hook(place(lane.hook.from), place(lane.hook.to), y));
  if (lane.drain) {
    shapes.push(laneMarks.drain(place(lane.drain.from), place(lane.drain.to), y), laneMarks.signal(place(lane.drain.from), y));
  }
  if (lane.again !== undefined) shapes.push(laneMarks.signal(place(lane.again), y));
  if (lane.restart) shapes.push(laneMarks.restart(place(lane.restart.from), place(lane.restart.to), y, lane.restart.failed));
  if (lane.frozen !== undefined) shapes.push(laneMarks.frozen(place(lane.frozen), edge, y));
  for (const failure of lane.failures ?? []) draw(laneMarks.failure, failure);
  for (const at of lane.closed ?? []) shapes.push(laneMarks.closed(place(at), y));
  if (lane.exit !== undefined) shapes.push(laneMarks.exit(place(lane.exit), y, lane.end));
  return shapes;
}

const laneStory = lane => [lane.hook?.text, lane.start?.text, lane.runs?.text, lane.drain?.text, lane.ending, lane.restart?.text,
  lane.failures?.map(failure => failure.text).join(', ')].filter(Boolean);

// laneCaption stands over the bars, from their beginning on if there is room. With too little,
// it gives up the time of the hook.
function laneCaption(lane, y, {place, left}, right) {
  const parts = laneStory(lane);
  const width = () => textWidth(parts.join(' · '), captionFont);
  if (lane.hook && width() > right - left) parts[0] = lane.hook.failed ? 'hook failed' : 'hook';
  const x = Math.max(left, Math.min(place(lane.start?.from ?? lane.runs?.from ?? lane.hook?.from ?? lane.drain?.from ?? lane.exit ?? 0), right - width()));
  const paints = parts.map((_, i) => i === 0 && lane.hook?.failed ? endPaints.killed : 'var(--quiet)');
  if (lane.end !== 'clean') paints[parts.indexOf(lane.ending)] = endPaints[lane.end];
  if (lane.failures) paints[parts.length - 1] = lane.failures.some(failure => failure.failed) ? endPaints.killed : endPaints.unclean;
  if (lane.restart?.failed) paints[parts.length - 1] = endPaints.killed;
  const squeezed = width() > right - left ? {textLength: right - left, lengthAdjust: 'spacingAndGlyphs'} : {};
  return svg('text', {class: 'caption', x, y, ...squeezed},
    ...parts.flatMap((part, i) => [i ? ' · ' : '', svg('tspan', {fill: paints[i]}, part)]));
}

function graceGauge(lane, y, left, width, isNarrow) {
  const spent = lane.grace.share >= 1 ? ' spent' : '';
  const label = svg('text', {class: 'share' + spent, x: width, y: y + (isNarrow ? 4 : -3), 'text-anchor': 'end'}, lane.grace.text);
  if (isNarrow) return [label];
  return [label, stretch('gauge', left, width, y + 5, 5), stretch('drain' + spent, left, left + lane.grace.share * (width - left), y + 5, 5)];
}

// lateShapes has an arrow for each use after an exit, and their number beside the last in a lane.
function lateShapes(late, {place, right}) {
  const arrows = late.map(use => {
    const from = use.from < 0 ? barMiddle(use.to) - 14 : barMiddle(use.from);
    return fill(laneMarks.late(place(use.at), from, barMiddle(use.to)), {}, [tip(use.text)]);
  });
  const counts = [...new Set(late.map(use => use.to))].map(row => {
    const uses = late.filter(use => use.to === row);
    const count = uses.reduce((sum, use) => sum + use.count, 0);
    const x = place(extent(uses.map(use => use.at))[1]) + 8;
    const text = [`used ${count}× after its exit`, `${count}×`].find(text => x + textWidth(text, captionFont) <= right + 4);
    return svg('text', {class: 'caption late-count', x, y: barMiddle(row) + 4}, text ?? '');
  });
  return [...arrows, ...counts];
}

// sample is an entry of a legend.
const sample = (text, ...shapes) => html('span', {class: 'sample'}, svg('svg', {width: 24, height: 18}, ...shapes), text);

function lanesLegend({lanes, late}, axis) {
  const some = (test, ...entry) => lanes.some(test) ? [sample(...entry)] : [];
  const y = 9;
  return html('p', {class: 'legend quiet'},
    ...some(waitsItsTurn, 'waits its turn', laneMarks.wait(0, 24, y)),
    ...some(lane => lane.start, 'launch to ready', laneMarks.start(0, 24, y)),
    ...some(lane => lane.runs, 'process', laneMarks.runs(0, 24, y)),
    ...some(lane => lane.traffic, 'gets new connections', laneMarks.traffic(0, 24, y)),
    ...some(lane => lane.failures?.some(failure => failure.failed), 'failed requests', laneMarks.failure(0, 24, y - 6, true)),
    ...some(lane => lane.failures?.some(failure => !failure.failed), 'downtime', laneMarks.failure(0, 24, y - 6, false)),
    ...some(lane => lane.closed, 'listener closed', laneMarks.closed(12, y + 7)),
    ...some(lane => lane.hook, 'hook', laneMarks.hook(0, 24, y)),
    ...some(lane => lane.drain, 'signal, drain, exit', laneMarks.drain(1, 18, y), laneMarks.signal(1, y), laneMarks.exit(18, y, 'clean')),
    ...some(lane => lane.restart, 'second life', laneMarks.restart(0, 24, y)),
    ...some(lane => lane.end === 'killed', 'KILL', laneMarks.exit(16, y, 'killed')),
    ...some(lane => waitsItsTurn(lane) && lane.grace?.ends <= axis.end, 'grace ends', laneMarks.grace(0, 22, y), laneMarks.graceEnd(22, y)),
    ...some(lane => waitsItsTurn(lane) && lane.grace?.ends > axis.end, 'grace ends off the scale', laneMarks.grace(0, 24, y), laneMarks.graceBeyond(23, y)),
    ...some(() => late, 'first use after an exit', laneMarks.late(16, 3, 18)),
    ...some(() => axis.cuts.length, 'time cut out', svg('g', {class: 'cut'}, svg('path', {d: 'M13 0v18m6 0v-18'}))));
}

function programLanes(stop, width) {
  const isNarrow = width < 520;
  const what = stop.deploy ?? 'stop';
  const nameRoom = namesWidth(stop.lanes.map(lane => lane.name), width / 5);
  const gaugeLeft = width - Math.max(72, ...stop.lanes.map(lane => textWidth(lane.grace?.text ?? '', captionFont)));
  const axis = stopAxis(stop, nameRoom + 14, gaugeLeft - (isNarrow ? 22 : 32));
  const bottom = rowTop(stop.lanes.length);
  const plot = svg('svg', {class: 'program-lanes', width, height: bottom + 24, role: 'img', 'aria-label': `the ${what} of each program`},
    ...axisShapes(axis, bottom),
    svg('text', {x: axis.left, y: 13}, isNarrow ? `ms into the ${what}` : `ms from the beginning of the ${what}`),
    svg('text', {x: width, y: 13, 'text-anchor': 'end'}, !stop.deploy || stop.lanes.some(lane => lane.grace) ? 'grace used' : ''));
  const captions = [];
  for (const [row, lane] of stop.lanes.entries()) {
    const y = barMiddle(row);
    plot.append(svg('g', {class: 'program', 'data-end': lane.end}, tip(`${lane.name}: ${laneStory(lane).join('; ')}`),
      svg('line', {class: 'grid', x1: 0, x2: width, y1: rowTop(row + 1), y2: rowTop(row + 1), opacity: .5}),
      svg('text', {class: 'program-name', x: 0, y: y - 2}, fitted(lane.name, nameRoom, nameFont)),
      ...laneShapes(lane, y, axis), ...lane.grace ? graceGauge(lane, isNarrow ? y : y - 5, gaugeLeft, width, isNarrow) : []));
    captions.push(laneCaption(lane, y - 12, axis, isNarrow ? width : axis.right + 16));
  }
  plot.append(...axis.cuts.map(cut => cutShape(cut, axis, bottom)), ...lateShapes(stop.late ?? [], axis), ...captions);
  return [plot, lanesLegend(stop, axis)];
}
