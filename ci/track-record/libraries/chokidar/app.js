// Watches a folder in which it makes another every 20 ms. On TERM it closes the watcher.
const fs = require('node:fs');
const chokidar = require('chokidar');

fs.mkdirSync('watched');
const watcher = chokidar.watch('watched');
let made = 0;
const ticker = setInterval(() => fs.mkdirSync(`watched/${++made}`), 20);
process.on('SIGTERM', async () => {
  clearInterval(ticker);
  await watcher.close();
});
console.log('up');
