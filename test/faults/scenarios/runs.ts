import { expect } from "vitest";
import { type Client, newAddress, ok, runToRest } from "../../support/index.ts";
import { atOnce } from "../../support/outcomes.ts";
import { idempotently, type World } from "../world.ts";
import { atRest, type Scenario } from "./scenario.ts";

const limits = { per_ip: "10/1h", per_subject_runs: "10/1d", per_subject_budget: "10/1d" };
const body = { input: "hello" };

export type Speaker = "user" | "chat";

export async function speakerOn(world: World, who: Speaker, more: object) {
  const loop = await world.loop("anonymous", limits, more);
  const from = newAddress();
  const caller = who === "user" ? await loop.signIn({}, { from }) : loop.admin.with({ from });
  return { loop, from, caller };
}

async function expectOneEcho(reader: Client, id: string) {
  expect(await atRest(reader, id)).toMatchObject({ outputs: { echo: "hello" } });
  expect((await ok(reader.get("/runs"))).items).toMatchObject([{ id }]);
}

const start = (route: Scenario["route"], who: Speaker): Scenario => ({
  route,
  async arrange(world) {
    const { loop, from, caller } = await speakerOn(world, who, {});
    // Once another user has started a run, an instance claims the Idempotency-Key beside the admission.
    if (who === "user") await atOnce(2, async () => runToRest(await loop.signIn({}, { from: newAddress() })));
    return {
      caller: caller.with(idempotently()),
      path: "/runs",
      body,
      async verify({ reply: { body: run } }) {
        await expectOneEcho(caller, run.id);
        if (who === "chat") return;
        expect(await world.spentOf("per_subject_runs", loop.id, run.realm, run.subject)).toHaveLength(1);
        expect(await world.spentOf("per_ip", loop.id, from)).toHaveLength(2);
      },
    };
  },
});

const list = (route: Scenario["route"], who: Speaker): Scenario => ({
  route,
  async arrange(world) {
    const { caller } = await speakerOn(world, who, {});
    const { id, outputs } = await runToRest(caller);
    return {
      caller,
      path: "/runs?include=outputs",
      verify: ({ reply }) => expect(reply.body.items).toMatchObject([{ id, outputs }]),
    };
  },
});

const read = (route: Scenario["route"], who: Speaker): Scenario => ({
  route,
  async arrange(world) {
    const { caller } = await speakerOn(world, who, {});
    const run = await runToRest(caller);
    return { caller, path: `/runs/${run.id}`, verify: ({ reply }) => expect(reply.body).toEqual(run) };
  },
});

const message = (route: Scenario["route"], who: Speaker): Scenario => ({
  route,
  async arrange(world) {
    const { caller } = await speakerOn(world, who, world.agent);
    const { id } = await runToRest(caller, "one");
    return {
      caller: caller.with(idempotently()),
      path: `/runs/${id}/messages`,
      body: { text: "two" },
      async verify() {
        const { messages } = await atRest(caller, id);
        expect(messages.map(({ text }) => text)).toEqual(["one", "You said one.", "two", "You said two."]);
      },
    };
  },
});

export const runs: Scenario[] = [
  start("startRun", "user"),
  start("startChat", "chat"),
  list("listRuns", "user"),
  list("listLoopRuns", "chat"),
  read("readRun", "user"),
  read("readLoopRun", "chat"),
  message("sendMessage", "user"),
  message("sendChatMessage", "chat"),
  {
    route: "startRun",
    about: "by a key, for a subject, with no Idempotency-Key",
    async arrange(world) {
      const loop = await world.loop("anonymous", limits);
      const caller = await loop.mintKey(undefined, { limit: "10/1h" });
      return {
        caller,
        path: "/runs",
        body: { ...body, subject: "shopper" },
        async verify({ reply, sendings }) {
          expect((await atRest(caller, reply.body.id)).status).toBe("completed");
          const started = (await ok(caller.get("/runs"))).items.length;
          const { length } = await world.spentOf("key_limit", loop.id, caller.id);
          expect(length).toSatisfy((spent) => spent >= started && spent <= sendings);
        },
      };
    },
  },
  {
    route: "startRun",
    about: "past the subject's limit",
    refusal: "rate_limited",
    async arrange(world) {
      const caller = await (await world.loop("anonymous", { per_subject_runs: "1/1d" })).signIn();
      const { id } = await ok(caller.post("/runs", body));
      return {
        caller: caller.with(idempotently()),
        path: "/runs",
        body,
        verify: () => expectOneEcho(caller, id),
      };
    },
  },
  {
    route: "search",
    async arrange(world) {
      const { caller } = await speakerOn(world, "user", world.agent);
      return {
        caller,
        path: "/search",
        body: { query: "boots" },
        verify: ({ reply }) => expect(reply.body.results).toEqual(["boots"]),
      };
    },
  },
  {
    route: "listCollections",
    arrange: async (world) => ({
      caller: await (await world.loop("anonymous", {}, world.agent)).mintKey(),
      path: "/collections",
      verify: ({ reply }) => expect(reply.body.items).toEqual([{ name: "orders" }]),
    }),
  },
  {
    route: "readCollection",
    async arrange(world) {
      const caller = await (await world.loop("anonymous", {}, world.agent)).mintKey();
      await runToRest(caller, "finish");
      return {
        caller,
        path: "/collections/orders",
        verify: ({ reply }) => expect(reply.body.items).toHaveLength(2),
      };
    },
  },
];
