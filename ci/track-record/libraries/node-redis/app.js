// Sends a command every 20 ms. On TERM it has the client quit.
const { createClient } = require('redis');

async function main() {
  const client = createClient({ url: 'redis://127.0.0.1' });
  await client.connect();
  let sent = 0;
  const ticker = setInterval(async () => {
    const id = ++sent;
    console.log(`sent ${id}`);
    await client.incr('count');
    console.log(`answered ${id}`);
  }, 20);
  process.on('SIGTERM', async () => {
    clearInterval(ticker);
    await client.quit();
  });
  console.log('up');
}
main();
