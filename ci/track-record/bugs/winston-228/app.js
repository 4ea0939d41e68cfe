// Logs an entry every 20 ms, and exits on TERM.
const winston = require('winston');

const logger = winston.createLogger({ transports: [new winston.transports.File({ filename: 'app.log' })] });
let entries = 0;
const ticker = setInterval(() => {
  logger.info(`entry ${++entries}`);
  console.log(`logged ${entries}`);
}, 20);
process.on('SIGTERM', () => {
  clearInterval(ticker);
  process.exit(0);
});
console.log('up');
