// Logs an entry every 20 ms. On TERM it ends the logger, and exits once that has finished.
const winston = require('winston');

const logger = winston.createLogger({ transports: [new winston.transports.File({ filename: 'app.log' })] });
let entries = 0;
const ticker = setInterval(() => {
  logger.info(`entry ${++entries}`);
  console.log(`logged ${entries}`);
}, 20);
process.on('SIGTERM', () => {
  clearInterval(ticker);
  logger.on('finish', () => process.exit(0));
  logger.end();
});
console.log('up');
