// On TERM it sends GOAWAY, and exits with its streams unanswered.
const sessions = [];
const server = require("http2").createServer((request, response) => setTimeout(() => response.end(), 60));
server.on("session", (session) => sessions.push(session));
server.listen(8080);
process.on("SIGTERM", () => {
  server.close();
  sessions.forEach((session) => session.goaway(0));
  setTimeout(() => process.exit(0), 30);
});
