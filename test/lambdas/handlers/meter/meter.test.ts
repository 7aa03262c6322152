import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { toNextDay } from "../../../support/desk.ts";
import { faults, ok, startStack } from "../../../support/index.ts";
import { laterSweep } from "../../../support/traces.ts";
import { logDelivery, meter } from "../../../support/usage.ts";

const stack = await startStack();
toNextDay(stack);

const deliver = (delivery) => stack.local.lambda.invoke("meter", delivery);
const today = async ({ admin }) => (await ok(admin.get("/usage"))).items.at(-1);
const rowsOf = async ({ id }) => (await stack.table("usage").rows()).filter(({ pk }) => pk.startsWith(id));
const aRun = (...loops) =>
  logDelivery(
    loops.map(({ id }) => ({ loop: id, runs: 1 })),
    stack.now(),
  );

test("simultaneous deliveries, each made twice, count once, and are spread over items", async () => {
  const loop = await stack.publishLoop();
  const deliveries = Array.from({ length: 20 }, () => aRun(loop));
  await Promise.all([...deliveries, ...deliveries].map(deliver));
  expect(await today(loop)).toMatchObject({ runs: 20 });
  expect((await rowsOf(loop)).length).toBeGreaterThan(2);
});

test("a repeat counts nothing, though the sum no longer names its batch", async () => {
  const loop = await stack.publishLoop();
  const delivery = aRun(loop);
  await deliver(delivery);
  const [row] = await rowsOf(loop);
  await stack.table("usage").put({ ...row, doc: JSON.stringify({ ...JSON.parse(row.doc), batches: [] }) });
  await deliver(delivery);
  expect(await today(loop)).toMatchObject({ runs: 1 });
});

test.each(["error", "lostResponse", "killAfter"])(
  "%s at any call loses and repeats nothing",
  async (name) => {
    const loops = [await stack.publishLoop(), await stack.publishLoop()];
    const callsInDelivery = 8;
    for (let skip = 0; skip < callsInDelivery; skip++) {
      const delivery = aRun(...loops);
      const fault = stack.aws.inject({ fn: "meter" }, faults[name], { skip, times: Infinity });
      await expect(deliver(delivery)).rejects.toThrow();
      fault.remove();
      await deliver(delivery);
    }
    expect(await Promise.all(loops.map(today))).toMatchObject(Array(2).fill({ runs: callsInDelivery }));
  },
);

test("CloudWatch's check that it can deliver is no fault", async () => {
  const logEvents = [{ id: "", timestamp: stack.now(), message: "CWL CONTROL MESSAGE: Checking health" }];
  const data = gzipSync(JSON.stringify({ messageType: "CONTROL_MESSAGE", logEvents })).toString("base64");
  expect((await stack.aws.record(() => deliver({ awslogs: { data } }))).calls).toEqual([]);
});

test("a flood of sites and subjects costs four calls and one small item, and hides no heavy one", async () => {
  const loop = await stack.publishLoop();
  const flood = Array.from({ length: 5000 }, (_, n) => ({
    loop: loop.id,
    refused: 1,
    code: "origin_not_allowed",
    site: n > 2500 && n % 2 ? "https://shop.example" : `https://${n}.example`,
    subject: `s${n}`.padEnd(12),
  }));
  const { calls } = await stack.aws.record(() => meter(stack, flood));
  expect(calls).toHaveLength(4);
  expect(JSON.stringify(await rowsOf(loop)).length).toBeLessThan(6000);
  const { refused, refused_sites } = await today(loop);
  expect([refused, refused_sites.length, refused_sites[0].site]).toEqual([5000, 10, "https://shop.example"]);
  expect(await ok(loop.admin.get("/usage?by=subject"))).toMatchObject({ exact: false });
});

test("usage goes with its loop, and every item expires", async () => {
  const [doomed, spared] = [await stack.publishLoop(), await stack.publishLoop()];
  await Promise.all(Array.from({ length: 10 }, () => deliver(aRun(doomed, spared))));
  await ok(doomed.admin.delete(""));
  await laterSweep(stack);
  const rows = await stack.table("usage").rows();
  expect(JSON.stringify(rows)).not.toContain(doomed.id);
  expect(rows.filter(({ expires }) => !(expires * 1000 > stack.now()))).toEqual([]);
  expect(await today(spared)).toMatchObject({ runs: 10 });
});
