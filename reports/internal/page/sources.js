
// The source files of a sweep. A file's lines are made only when it is opened, and those far
// from any point only when they are asked for, so that thousands of points open at once.

// Each result has its own sign and its word, so that none is told by colour alone.
const lineResults = {
  'violated': ['X', 'a trial there broke a rule'],
  'held': ['✓', 'at every point of the line'],
  'partly held': ['~', 'it has, or may have, other points that are not known to hold'],
  'inconclusive': ['?', 'a trial could not be judged'],
  'unreached': ['o', 'the program did not come there in every trial'],
  'left': ['_', 'not tried, or not in every way'],
};
const linesAround = 2;
const filesOpened = 3;
const filesListed = 12;

function resultOf(mark, goToRow) {
  if (!mark) return html('span', {class: 'result'});
  const wasTried = mark.row !== null;
  const label = {class: 'result', title: mark.points, 'aria-label': mark.result};
  const node = html(wasTried ? 'button' : 'span', label,
    lineResults[mark.result][0], html('span', {class: 'word'}, ' ' + mark.result));
  if (wasTried) node.onclick = () => goToRow(mark.row);
  return node;
}

function sourceLine(file, number, mark, goToRow) {
  return html('div', mark ? {class: 'line', 'data-result': mark.result} : {class: 'line'},
    resultOf(mark, goToRow),
    html('span', {class: 'number'}, String(number)),
    html('span', {class: 'text'}, file.text ? file.text[number - 1] : mark.points));
}

// plainLines makes the lines from first to last, none of which has a point.
function plainLines(file, first, last) {
  const lines = document.createDocumentFragment();
  for (let number = first; number <= last; number++) lines.append(sourceLine(file, number));
  return lines;
}

// between is plainLines, with all but those next to a point folded away.
function between(file, first, last) {
  const from = first === 1 ? first : first + linesAround;
  const to = last === file.text.length ? last : last - linesAround;
  if (to - from < linesAround) return [plainLines(file, first, last)];
  const gap = html('button', {class: 'gap'}, `⋯ ${to - from + 1} lines with no mark`);
  gap.onclick = () => gap.replaceWith(plainLines(file, from, to));
  return [plainLines(file, first, from - 1), gap, plainLines(file, to + 1, last)];
}

function sourceLines(file, goToRow) {
  const lines = html('div');
  let next = 1;
  for (const mark of file.marks) {
    if (file.text) lines.append(...between(file, next, mark.line - 1));
    lines.append(sourceLine(file, mark.line, mark, goToRow));
    next = mark.line + 1;
  }
  if (file.text) lines.append(...between(file, next, file.text.length));
  return lines;
}

function sourceFile(file, open, goToRow) {
  const tally = (file.dependency ? 'a dependency; ' : '') + file.tally;
  const title = html('summary', {}, file.name, ' ', html('span', {class: 'quiet'}, tally), ' ');
  if (file.blamed) title.append(html('span', {class: 'reason'}, `violated at ${file.blamed}`));
  const node = html('details', {class: 'file'}, title);
  if (file.lacks) node.append(html('p', {class: 'quiet'}, file.lacks));
  node.reveal = () => {
    if (node.querySelector('.code')) return;
    const code = html('div', {class: 'code', tabindex: 0}, sourceLines(file, goToRow));
    node.append(code);
    const violated = code.querySelector('[data-result=violated]');
    if (violated) code.scrollTop = violated.offsetTop - code.clientHeight / 3;
  };
  node.ontoggle = node.reveal;
  node.open = open;
  return node;
}

function lineLegend(files) {
  const used = new Set(files.flatMap(file => file.marks.map(mark => mark.result)));
  const entries = Object.entries(lineResults).filter(([word]) => used.has(word)).map(
    ([word, [sign, meaning]]) =>
      html('span', {'data-result': word}, html('i', {}, sign), `${word}: ${meaning}`));
  return html('p', {class: 'legend quiet'}, ...entries,
    html('span', {}, 'Nothing is known of a line with no mark.'));
}

// sourceFiles takes the files with a violation first.
function sourceFiles(side, goToRow) {
  const isOpened = (file, i) => i === 0 || file.violated && i < filesOpened;
  const files = side.files.map((file, i) => sourceFile(file, isOpened(file, i), goToRow));
  const listed = Math.max(filesListed, side.files.filter(file => file.violated).length);
  const rest = files.length > listed + 1 ? files.splice(listed) : [];
  const nodes = [html('h2', {}, `Source lines swept ${side.name}`), lineLegend(side.files)];
  if (side.unplaced) nodes.push(html('p', {class: 'quiet'}, side.unplaced));
  nodes.push(...files);
  if (rest.length) {
    const title = html('summary', {}, `${rest.length} more files, with no violation`);
    nodes.push(html('details', {}, title, ...rest));
  }
  return nodes;
}
