// Stops as the manual of server.close() says. With WARN set, it also tells its clients to hang up.
const http = require('node:http');

function answer(response) {
  if (process.env.WARN && !server.listening) response.setHeader('Connection', 'close');
  response.end('done');
}

const server = http.createServer((request, response) => request.resume().on('end', () => setTimeout(answer, 50, response)));
server.listen(8080);
process.on('SIGTERM', () => server.close());
