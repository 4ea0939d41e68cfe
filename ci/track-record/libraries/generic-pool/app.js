// Keeps a pool of at least two connections. On TERM it drains the pool, and clears it.
const net = require('node:net');
const { once } = require('node:events');
const { createPool } = require('generic-pool');

const pool = createPool({
  async create() {
    const socket = net.connect(6379, '127.0.0.1');
    await once(socket, 'connect');
    return socket.resume();
  },
  async destroy(socket) {
    socket.destroy();
  },
}, { min: 2, max: 4 });
const ticker = setInterval(async () => pool.release(await pool.acquire()), 20);
process.on('SIGTERM', async () => {
  clearInterval(ticker);
  await pool.drain();
  await pool.clear();
});
console.log('up');
