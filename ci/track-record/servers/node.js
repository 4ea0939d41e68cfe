// Stops as the manual of server.close() says.
const http = require('node:http');

const server = http.createServer((request, response) => request.resume().on('end', () => setTimeout(() => response.end('done'), 50)));
server.listen(8080);
process.on('SIGTERM', () => server.close());
