
// The connections of a trial, drawn below its events and on their axis. Their times are in µs.

const barPaints = {
  'served': 'var(--after)',
  'dropped or cut': 'var(--violated)',
  'refused or raced': 'var(--inconclusive)',
  'not served otherwise': 'var(--quiet)',
};
const connectionEnds = {fin: ['◆', 'FIN from the server'], reset: ['✕', 'reset'], client: ['○', 'closed by the client']};
const noticeSign = '▼';
const titleHeight = 26;
const barHeight = 8;
const trackHeight = 10;
const lanePadding = 7;
const mostTracks = 16;

const barsOf = clients => clients.flatMap(client => (client.lanes ?? []).flatMap(lane => lane.bars ?? []));

// tracksOf sets a lane's bars apart where they overlap, as the streams of HTTP/2 do.
function tracksOf(lane) {
  const most = lane.number ? mostTracks : 1;
  const ends = [];
  const tracks = new Map();
  for (const bar of lane.bars ?? []) {
    let track = ends.findIndex(end => end <= bar.began);
    if (track < 0) track = Math.min(ends.length, most - 1);
    ends[track] = bar.began + bar.took;
    tracks.set(bar, track);
  }
  return {tracks, height: Math.max(1, ends.length) * trackHeight + lanePadding};
}

function drawLane(lane, {tracks, height}, top, view) {
  const place = micro => view.place(micro / 1000);
  const shown = micro => view.shows(micro / 1000, micro / 1000);
  const middle = top + height / 2;
  const when = micro => `${(micro / 1000).toFixed(3)} ms`;
  const sign = (text, at, y, title) =>
    svg('text', {class: 'sign', x: place(at), y, 'text-anchor': 'middle'}, text, svg('title', {}, `${when(at)} ${title}`));
  const group = svg('g', {class: 'connection'}, svg('text', {x: 8, y: middle + 4}, lane.number ? `#${lane.number}` : 'unconnected'));
  if (lane.number && view.shows(lane.opened / 1000, lane.ended / 1000)) {
    group.append(svg('rect', {
      class: lane.unlisted ? 'open partly' : 'open', x: place(lane.opened), y: top + 1,
      width: Math.max(1, place(lane.ended) - place(lane.opened)), height: height - 2,
    }, svg('title', {}, `open from ${when(lane.opened)} to ${when(lane.ended)}` +
      (lane.unlisted ? `; ${lane.unlisted} of its operations are not drawn` : ''))));
  }
  const lostLast = (a, b) => (a.look !== 'served') - (b.look !== 'served');
  for (const bar of (lane.bars ?? []).toSorted(lostLast)) {
    const end = bar.began + bar.took;
    if (!view.shows(bar.began / 1000, end / 1000)) continue;
    group.append(svg('rect', {
      class: 'operation', 'data-look': bar.look, fill: barPaints[bar.look], opacity: bar.look === 'served' && (bar.began > 0 || end < 0) ? .5 : 1,
      x: place(bar.began), width: Math.max(1.5, place(end) - place(bar.began) - 1),
      y: top + lanePadding / 2 + 1 + tracks.get(bar) * trackHeight, height: barHeight,
    }, svg('title', {}, `operation ${bar.id}, ${when(bar.began)} to ${when(end)}: ${bar.text}`)));
  }
  if (lane.number && shown(lane.ended) && connectionEnds[lane.endedBy]) {
    const [text, title] = connectionEnds[lane.endedBy];
    group.append(fill(sign(text, lane.ended, middle + 4, title), {dx: 6}, []));
  }
  for (const notice of lane.notices ?? []) {
    if (shown(notice.at)) group.append(sign(noticeSign, notice.at, top + 8, notice.text));
  }
  return group;
}

// drawClients returns the shapes, and how far down they reach.
function drawClients(clients, top, view) {
  const shapes = [];
  for (const client of clients) {
    shapes.push(svg('text', {class: 'client', x: 0, y: top + titleHeight - 7}, client.title));
    top += titleHeight;
    for (const lane of client.lanes ?? []) {
      const layout = tracksOf(lane);
      shapes.push(drawLane(lane, layout, top, view));
      top += layout.height;
    }
  }
  return {shapes, bottom: top};
}

function clientLegend(clients) {
  const lanes = clients.flatMap(client => client.lanes ?? []);
  const looks = new Set(barsOf(clients).map(bar => bar.look));
  const notices = new Set(lanes.flatMap(lane => lane.notices ?? []).map(notice => notice.text.split(',')[0]));
  const ends = Object.entries(connectionEnds).filter(([cause]) => lanes.some(lane => lane.endedBy === cause));
  const notes = ends.map(([, [text, title]]) => `${text} ${title}`);
  if (notices.size) notes.unshift(`${noticeSign} ${[...notices].join(', ')}`);
  if (lanes.some(lane => lane.unlisted)) notes.push('dashed: not all of its operations are drawn');
  return html('p', {class: 'legend quiet'},
    ...Object.entries(barPaints).filter(([look]) => looks.has(look)).map(([look, paint]) => key(look, paint)),
    ...notes.map(note => html('span', {}, note)));
}

// firstReach is how far from the signal the first view goes, in ms: to both ends of the trial,
// unless the requests near the signal could not be seen at that scale.
function firstReach(clients, whole) {
  const answered = barsOf(clients).filter(bar => bar.look !== 'refused or raced');
  const across = answered.filter(bar => bar.began <= 0 && bar.began + bar.took >= 0);
  const longest = extent((across.length ? across : answered).map(bar => bar.took / 1000))[1];
  return longest > 0 && longest < whole / 150 ? longest * 8 : whole;
}
