'use strict';
// All text goes in through textContent, so nothing a target wrote can become markup.

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}
const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);
const colour = side => side.name === 'before' ? 'var(--before)' : 'var(--after)';
const key = (text, paint) => html('span', {class: 'key quiet', style: `--key:${paint}`}, text);
const short = x => String(Number(x.toPrecision(3)));
const extent = values => values.reduce(([low, high], x) => [Math.min(low, x), Math.max(high, x)], [Infinity, -Infinity]);

async function unpack(text) {
  const bytes = Uint8Array.from(atob(text.replaceAll('-', '+').replaceAll('_', '/')), c => c.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream('gzip'));
  return (await new Response(stream).text()).trim().split('\n').map(line => JSON.parse(line));
}

function scale(low, high, from, to, log = false) {
  if (high <= low) high = low + 1;
  const bend = log ? x => Math.log(Math.max(x, low)) : x => x;
  const place = x => from + (to - from) * (bend(x) - bend(low)) / (bend(high) - bend(low));
  const most = Math.max(2, Math.abs(to - from) / 60);
  place.ticks = [];
  if (log) {
    for (let x = 10 ** Math.floor(Math.log10(low)); x <= high; x *= 10) place.ticks.push(x, 3 * x);
    place.ticks = place.ticks.filter(x => x >= low && x <= high);
  } else {
    const unit = 10 ** Math.floor(Math.log10((high - low) / most));
    const spacing = [1, 2, 5, 10].map(m => m * unit).find(s => (high - low) / s <= most + 1);
    for (let i = Math.ceil(low / spacing); i * spacing <= high; i++) place.ticks.push(i * spacing);
  }
  return place;
}

function frame(width, height, label, x, y, title) {
  const plot = svg('svg', {width, height, role: 'img', 'aria-label': label});
  for (const tick of x.ticks) {
    plot.append(svg('line', {class: 'grid', x1: x(tick), x2: x(tick), y1: 4, y2: height - 36}),
      svg('text', {x: x(tick), y: height - 22, 'text-anchor': 'middle'}, short(tick)));
  }
  for (const tick of y ? y.ticks : []) {
    plot.append(svg('line', {class: 'grid', x1: 40, x2: width - 12, y1: y(tick), y2: y(tick)}),
      svg('text', {x: 35, y: y(tick) + 4, 'text-anchor': 'end'}, short(tick)));
  }
  plot.append(svg('text', {x: width / 2, y: height - 5, 'text-anchor': 'middle'}, title));
  return plot;
}

function distributions({edges, counts, log, sides}, width) {
  const height = 180, x = scale(edges[0], edges.at(-1), 40, width - 12, log), y = scale(0, extent(counts.flat())[1], height - 36, 8);
  y.ticks = y.ticks.filter(Number.isInteger);
  const plot = frame(width, height, 'distribution of windows', x, y, `window (ms${log ? ', log scale' : ''})`);
  const legend = sides.filter(side => side.name).map(side => key(side.name, colour(side)));
  if (sides.length === 2 && sides.every(side => side.min !== null)) {
    const low = Math.max(sides[0].min, sides[1].min), high = Math.min(sides[0].max, sides[1].max);
    if (high >= low) plot.append(svg('rect', {class: 'overlap', x: x(low), width: Math.max(1, x(high) - x(low)), y: 4, height: height - 40}));
    legend.push(high >= low ? key('overlap', 'var(--rule)') : key('no overlap', 'none'));
  }
  counts.forEach((bins, s) => bins.forEach((n, i) => n && plot.append(svg('rect', {
    class: 'bar', x: x(edges[i]), width: Math.max(1, x(edges[i + 1]) - x(edges[i]) - 1), y: y(n), height: y(0) - y(n), fill: colour(sides[s]), opacity: .72,
  }, svg('title', {}, `${n} trials, ${short(edges[i])} to ${short(edges[i + 1])} ms`)))));
  return [html('h2', {}, 'Trials by window', ...legend), plot];
}

function scatter({edges, log, sides}, trials, width, show) {
  const height = 180, points = trials.filter(t => t.window !== null && t.delay !== null);
  const x = scale(...extent(points.map(t => t.delay)), 46, width - 16), y = scale(edges[0], edges.at(-1), height - 40, 8, log);
  const plot = frame(width, height, 'window against signal delay', x, y, 'signal delay, as measured (ms)');
  const dots = (some, paint, size) => plot.append(svg('path', {
    class: 'dots', d: some.map(t => `M${x(t.delay).toFixed(1)} ${y(t.window).toFixed(1)}h0`).join(''),
    stroke: paint, 'stroke-width': points.length > 2000 ? size / 2 : size, 'stroke-linecap': 'round', opacity: .8,
  }));
  sides.forEach(side => dots(points.filter(t => t.side === side), colour(side), 6));
  dots(points.filter(t => t.verdict === 'violated'), 'var(--ink)', 2.5);
  plot.addEventListener('click', event => {
    const box = plot.getBoundingClientRect();
    const distance = t => Math.hypot(x(t.delay) - event.clientX + box.left, y(t.window) - event.clientY + box.top);
    show(points.reduce((a, b) => distance(b) < distance(a) ? b : a));
  });
  return [html('h2', {}, 'Window (ms) against signal delay', key('broke a rule', 'var(--ink)')), plot];
}

function momentsOf(trial) {
  const line = trial.timeline;
  if (!line) {
    return [['signal', trial.exit === null ? null : 0], ['sentinel', trial.window], ['exit', trial.exit]]
      .filter(([, at]) => at !== null).map(([lane, at]) => ({lane, at, text: ''}));
  }
  let at = 0;
  return (line.since ?? []).map((since, i) => ({at: (at += since) / 1000, lane: line.lane[i], text: line.text[i], bad: line.bad?.includes(i)}));
}

// swimLanes draws what lies within reach of the signal, in ms.
function swimLanes(moments, clients, width, reach) {
  const first = ['ready', 'pre_stop', 'signal', 'again', 'sentinel', 'start', 'done'], last = ['kill', 'exit', 'orphan', 'restart', 'until', 'stdout', 'stderr', 'tty'];
  const present = [...new Set(moments.map(m => m.lane))];
  const lanes = [...first, ...present.filter(l => !first.includes(l) && !last.includes(l)), ...last].filter(l => present.includes(l));
  const [begin, end] = extent([...moments.map(m => m.at), ...barsOf(clients).flatMap(bar => [bar.began / 1000, (bar.began + bar.took) / 1000])]);
  const from = Math.max(begin, -reach), to = Math.min(end, reach), x = scale(from, to, 92, width - 16);
  const view = {place: at => x(Math.min(Math.max(at, from), to)), shows: (low, high) => high >= from && low <= to};
  const row = 24, connections = drawClients(clients, lanes.length * row, view), height = connections.bottom + 44;
  const y = lane => 16 + row * lanes.indexOf(lane), find = lane => moments.find(m => m.lane === lane && m.at >= 0);
  const ofProgram = moments.find(m => m.lane.endsWith('.signal') && m.at === 0); // among several
  const zero = find('signal') ? 'the signal' : ofProgram?.lane ?? 'the launch';
  const plot = frame(width, height, 'timeline of the trial', x, null, `ms from ${zero}`);
  plot.append(...connections.shapes);
  if (find('signal')) {
    if (find('sentinel')) plot.append(svg('rect', {class: 'overlap', x: x(0), width: view.place(find('sentinel').at) - x(0), y: 4, height: lanes.length * row + 4}));
    plot.append(svg('line', {class: 'signal', x1: x(0), x2: x(0), y1: 4, y2: height - 36, stroke: 'var(--ink)'}));
  }
  const restart = find('restart')?.at;
  if (view.shows(restart, restart)) {
    plot.append(svg('line', {x1: x(restart), x2: x(restart), y1: 4, y2: height - 36, stroke: 'var(--ink)', 'stroke-dasharray': '3 3'}));
  }
  plot.append(...plot.querySelectorAll('.client')); // over the line
  for (const lane of lanes) {
    plot.append(svg('text', {class: 'lane', x: 0, y: y(lane) + 4}, lane.slice(0, 13)),
      svg('line', {class: 'grid', x1: 84, x2: width - 8, y1: y(lane), y2: y(lane)}));
  }
  for (const m of moments.filter(m => view.shows(m.at, m.at))) {
    plot.append(svg('circle', {cx: x(m.at), cy: y(m.lane), r: 5, fill: m.bad ? 'var(--violated)' : 'var(--after)', stroke: 'var(--page)'},
      svg('title', {}, `${m.at.toFixed(3)} ms ${m.text}`)));
  }
  return plot;
}

function timelineOf(trial, width) {
  const moments = momentsOf(trial), clients = trial.timeline?.clients ?? [];
  if (!moments.length) return [];
  const listing = moments.map(m => `${m.at.toFixed(3).padStart(10)} ms  ${m.lane.padEnd(9)} ${m.text}`).join('\n');
  const events = html('details', {}, html('summary', {}, 'events and output'), html('pre', {}, listing));
  if (!clients.length) return [swimLanes(moments, clients, width, Infinity), events];
  const whole = extent(moments.map(m => Math.abs(m.at)))[1], holder = html('div');
  let reach;
  const zoomTo = wanted => {
    reach = Math.min(Math.max(wanted, .01), whole);
    holder.replaceChildren(swimLanes(moments, clients, width, reach < whole ? reach : Infinity));
  };
  const button = (label, next) => Object.assign(html('button', {}, label), {onclick: () => zoomTo(next())});
  zoomTo(firstReach(clients, whole));
  const zoom = html('div', {class: 'zoom'}, clientLegend(clients),
    button('nearer', () => reach / 3), button('further', () => reach * 3), button('whole', () => whole));
  return [zoom, holder, events];
}

function describe(trial, width) {
  const lines = (trial.timeline?.reasons ?? []).map(reason => html('p', {class: 'reason'}, reason));
  if (trial.note && (!lines.length || trial.note.includes(' at '))) lines.push(html('p', {}, trial.note));
  if (trial.timeline?.omitted) lines.push(html('p', {class: 'quiet'}, `${trial.timeline.omitted} more events are in trials.jsonl.`));
  if (!trial.timeline) lines.push(html('p', {class: 'quiet'}, 'Its workers and output did not fit in this file; they are in trials.jsonl.'));
  if (trial.timeline?.stop) lines.push(...programLanes(trial.timeline.stop, width));
  return [...lines, ...timelineOf(trial, width)];
}

function pointMap(side, trials, show) {
  const marks = {'·': ['held', 'var(--held)'], X: ['violated', 'var(--violated)'], '?': ['inconclusive', 'var(--inconclusive)'],
    o: ['unreached', 'var(--quiet)'], _: ['left', 'var(--quiet)']};
  const nodes = [html('h2', {}, `System calls swept ${side.name}`),
    html('p', {class: 'legend quiet'}, ...Object.entries(marks).map(
      ([mark, [word, paint]]) => html('span', {}, html('i', {style: `--key:${paint}`}, mark), word)))];
  for (const row of side.map) {
    const cells = html('div', {class: 'map'});
    [...row.marks].forEach((mark, i) => {
      const cell = html('i', {style: `--key:${marks[mark][1]}`, title: `${row.points[i]}: ${marks[mark][0]}`}, mark);
      cell.onclick = () => show(trials.find(t => t.side === side && t.note.endsWith(row.points[i])));
      cells.append(cell);
    });
    nodes.push(html('p', {class: 'quiet'}, row.label), cells);
  }
  return nodes;
}

function trialsOf(plot, timelines) {
  const ms = micro => micro === null ? null : micro / 1000;
  const bySide = plot.sides.map(side => (side.index ?? []).map((index, i) => ({
    side, index, row: i, verdict: side.verdict[i], note: side.note[i], delay: ms(side.delay[i]), window: ms(side.window[i]), exit: ms(side.exit[i]),
  })));
  for (const [side, timeline] of timelines) {
    const trial = bySide[side][timeline.row]; // a decoded summary may lack its row
    if (trial) trial.timeline = timeline;
  }
  const rank = {violated: 0, inconclusive: 1, held: 2};
  return bySide.reverse().flat().sort((a, b) => rank[a.verdict] - rank[b.verdict]);
}

async function draw(holder) {
  const [plot, ...timelines] = await unpack(holder.dataset.pack);
  const trials = trialsOf(plot, timelines), plots = holder.parentNode.querySelector('.plots');
  const select = html('select', {'aria-label': 'trial'}), view = html('div', {class: 'timeline'});
  const number = html('input', {type: 'number', min: 0, placeholder: 'trial', 'aria-label': 'go to trial'});
  let current = 0;
  const show = trial => {
    if (!trial) return;
    current = trials.indexOf(trial);
    // A list of every trial would be too slow to open, so it holds the neighbours.
    const from = Math.max(0, current - 200);
    select.replaceChildren(...trials.slice(from, current + 400).map((t, i) =>
      html('option', {value: from + i}, `${t.side.name} trial ${t.index}: ${t.verdict} ${t.verdict === 'violated' ? t.note.slice(0, 90) : ''}`)));
    select.value = current;
    view.replaceChildren(...describe(trial, holder.clientWidth));
  };
  const arrow = (label, by) => Object.assign(html('button', {'aria-label': by < 0 ? 'previous' : 'next'}, label), {onclick: () => show(trials[current + by])});
  select.onchange = () => show(trials[select.value]);
  number.oninput = () => show(trials.find(t => t.index === number.valueAsNumber && t.side === trials[current].side));
  const goTo = trial => {
    show(trial);
    if (trial) view.scrollIntoView({block: 'nearest'});
  };
  for (const side of plot.sides) {
    const goToRow = row => goTo(trials.find(t => t.side === side && t.row === row));
    if (side.files) holder.append(...sourceFiles(side, goToRow));
    if (side.map) holder.append(...pointMap(side, trials, goTo));
  }
  if (trials.length) {
    holder.append(
      html('h2', {}, 'Timeline of a trial', html('span', {class: 'quiet'}, ' bad ones first')),
      html('div', {class: 'picker'}, arrow('‹', -1), select, arrow('›', 1), number), view);
  }
  const pictured = plot.sides.filter(side => side.pictures), gallery = html('div');
  if (pictured.length) holder.parentNode.querySelector('.tested').after(gallery);
  const paint = () => {
    gallery.replaceChildren();
    for (const side of pictured) drawPictures(gallery, side);
    if (plot.edges) {
      plots.replaceChildren(html('span'));
      const width = plots.clientWidth;
      plots.replaceChildren(...distributions(plot, width), ...scatter(plot, trials, width, show));
    }
    show(trials[current]);
  };
  holder.querySelectorAll('.file[open]').forEach(file => file.reveal());
  paint();
  addEventListener('resize', paint);
}

Promise.all([...document.querySelectorAll('.trials')].map(draw)).then(() => document.body.classList.add('drawn'));
