// Counts with WATCH and MULTI, as often as the argument says. Each count is
// published in its transaction, and must be heard.
const { once } = require("node:events");
const { createClient, WatchError } = require("redis");

async function increment(client) {
  for (;;) {
    await client.watch("node:count");
    const count = String(Number(await client.get("node:count")) + 1);
    try {
      await client.multi().set("node:count", count).publish("node:counts", count).exec();
      return count;
    } catch (error) {
      if (!(error instanceof WatchError)) throw error;
    }
  }
}

async function main() {
  const client = createClient({ url: process.env.REDIS_URL });
  const subscriber = client.duplicate();
  await Promise.all([client.connect(), subscriber.connect()]);
  const heard = new Set();
  await subscriber.subscribe("node:counts", (count) => {
    heard.add(count);
    subscriber.emit("heard");
  });
  console.log("ready");
  await once(process.stdin.resume(), "end");

  for (let turn = 0; turn < Number(process.argv[2]); turn++) {
    const count = await increment(client);
    while (!heard.has(count)) await once(subscriber, "heard");
  }
  await Promise.all([client.quit(), subscriber.quit()]);
}

main();
