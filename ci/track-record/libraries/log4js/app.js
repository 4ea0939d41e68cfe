// Logs an entry every 20 ms. On TERM it shuts log4js down, and then exits.
const log4js = require('log4js');

log4js.configure({
  appenders: { file: { type: 'file', filename: 'app.log' } },
  categories: { default: { appenders: ['file'], level: 'info' } },
});
let entries = 0;
const ticker = setInterval(() => {
  log4js.getLogger().info(`entry ${++entries}`);
  console.log(`logged ${entries}`);
}, 20);
process.on('SIGTERM', () => {
  clearInterval(ticker);
  log4js.shutdown(() => process.exit(0));
});
console.log('up');
