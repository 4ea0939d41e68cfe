// server.close() stops accepting, and the process ends once its requests have been answered.
const server = require('node:http').createServer((request, response) => response.end('ok\n'));
server.listen(8080);
process.on('SIGTERM', () => server.close());
