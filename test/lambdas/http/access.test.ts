import { expect, test } from "vitest";
import { type RouteName, routes } from "../../../lambdas/http/routes/index.ts";
import type { Route } from "../../../lambdas/http/routes/route.ts";
import { Client, mockServer, ok, openRecord, runToRest, startStack } from "../../support/index.ts";
import { outcome } from "../../support/outcomes.ts";
import { deliveriesOf, hookTo } from "../../support/webhooks.ts";

const stack = await startStack();
const record = openRecord("signed_assertion", {
  collections: ["returns"],
  ...hookTo((await mockServer()).url),
});
const owner = await stack.person("owner");
const member = await stack.person("member");
const loop = await stack.publishLoop(record, { owner });
const otherLoop = await stack.publishLoop(record, { owner, accountId: loop.accountId });
const elsewhere = await stack.publishLoop(record);

const invite = (accountId: string) =>
  ok(owner.post(`/accounts/${accountId}/invitations`, { role: "member" }));
await loop.addMember(member);

const callers = {
  nobody: loop.api,
  user: await loop.signInAs("shopper"),
  otherUser: await loop.signInAs("someone else"),
  otherLoopsUser: await otherLoop.signInAs("shopper"),
  create_runs: await loop.mintKey(["create_runs"]),
  read_runs: await loop.mintKey(["read_runs"]),
  read_collections: await loop.mintKey(["read_collections"]),
  manage_users: await loop.mintKey(["manage_users"]),
  otherLoopsKey: await otherLoop.mintKey(),
  deployKey: await loop.mintDeployKey(),
  otherLoopsDeployKey: await otherLoop.mintDeployKey(),
  otherOwner: elsewhere.owner,
  member,
  // Last, so that what the owner deletes was there for everyone before.
  owner,
} satisfies Record<string, Client>;

/** What each kind of caller gets. `in` is anything but a refusal of the caller. */
type Row = Record<keyof typeof callers, string>;

const yes = "in";
const hidden = "404 not_found";
const noScope = "403 scope_missing";
const ownerOnly = "403 owner_only";
const everyone = (result: string) =>
  Object.fromEntries(Object.keys(callers).map((name) => [name, result])) as Row;
const keys = (result: string) => ({
  create_runs: result,
  read_runs: result,
  read_collections: result,
  manage_users: result,
});

const open = everyone(yes);
const shut: Row = {
  ...everyone("401 token_invalid"),
  ...keys(noScope),
  nobody: "401 unauthenticated",
  otherLoopsKey: "401 api_key_invalid",
  user: noScope,
  otherUser: noScope,
};
const users = { ...shut, user: yes, otherUser: yes };
const writesUsersRun = { ...users, otherUser: hidden, create_runs: hidden };
const userManagers = { ...shut, manage_users: yes };
const people = { ...everyone("401"), otherOwner: yes, member: yes, owner: yes };
const members = { ...people, otherOwner: hidden };
const owners = { ...members, member: ownerOnly };
const writesMembersChat = { ...members, owner: hidden };

/** Written out apart from the route table's own `callers`, so that a slip there shows here. */
const expected: Record<RouteName, Row> = {
  signIn: open,
  startRun: { ...users, create_runs: yes },
  listRuns: { ...users, read_runs: yes },
  readRun: { ...users, otherUser: hidden, read_runs: yes },
  sendMessage: writesUsersRun,
  resendCode: writesUsersRun,
  retryRun: writesUsersRun,
  confirmCall: writesUsersRun,
  stopRun: writesUsersRun,
  cancelRun: writesUsersRun,
  createSocket: users,
  search: users,
  listCollections: { ...shut, read_collections: yes },
  readCollection: { ...shut, read_collections: yes },
  deploy: { ...everyone("401 unauthenticated"), deployKey: yes, otherLoopsDeployKey: "401 api_key_invalid" },
  blockUser: userManagers,
  unblockUser: userManagers,
  signOutUser: userManagers,
  eraseUser: userManagers,
  exportUser: userManagers,
  describeEmbed: open,
  embedLoader: open,
  embedFrame: open,
  publicAsset: open,
  jwks: open,
  openApi: open,
  me: people,
  createAccount: people,
  invite: owners,
  listInvitations: owners,
  cancelInvitation: owners,
  describeInvitation: people,
  acceptInvitation: people,
  listMembers: members,
  removeMember: owners,
  readAudit: owners,
  listLoops: members,
  createLoop: members,
  readLoop: members,
  saveDraft: members,
  deleteLoop: owners,
  publish: owners,
  preview: members,
  listVersions: members,
  readUsage: members,
  readSecret: owners,
  stageSecret: owners,
  dropSecret: owners,
  rotateSecret: owners,
  checkAssertion: owners,
  mintKey: owners,
  listKeys: owners,
  rollKey: owners,
  editKey: owners,
  revokeKey: owners,
  mintDeployKey: owners,
  listDeployKeys: owners,
  revokeDeployKey: owners,
  startChat: members,
  listLoopRuns: members,
  readLoopRun: members,
  sendChatMessage: writesMembersChat,
  resendChatCode: writesMembersChat,
  retryChat: writesMembersChat,
  confirmChatCall: writesMembersChat,
  stopChat: writesMembersChat,
  cancelLoopRun: members,
  cancelRuns: owners,
  createChatSocket: members,
  listDeliveries: members,
  resendDelivery: owners,
  blockLoopUser: owners,
  unblockLoopUser: owners,
  signOutLoopUser: owners,
  eraseLoopUser: owners,
  exportLoopUser: owners,
  readLoopUser: members,
  listBlockedUsers: members,
  consoleConfig: open,
  consoleAsset: open,
};

const bodies: Record<NonNullable<Route["body"]>, () => unknown> = {
  signIn: async () => ({ assertion: await loop.assertion() }),
  startRun: () => ({ input: "hello" }),
  message: () => ({ text: "hello" }),
  decision: () => ({ id: "cnf_none", approve: true }),
  search: () => ({ query: "socks" }),
  user: () => ({ subject: "a third" }),
  account: () => ({ name: "Shop" }),
  invitation: () => ({ role: "member" }),
  async acceptance() {
    const { id } = await ok(owner.post("/accounts", { name: "Another" }));
    return { code: (await invite(id)).code };
  },
  record: () => record,
  rotation: () => ({}),
  cancellation: () => ({}),
  assertionCheck: () => ({ assertion: "a.b.c" }),
  keyEdit: () => ({ name: "Reports" }),
  roll: () => ({ grace: "1h" }),
  deployKey: () => ({}),
  key: () => ({ scopes: ["read_runs"] }),
};

/** Real things for a path to name. Those that a route could spoil for the next are made anew. */
const parameters: Record<string, (route: Route) => string | Promise<string>> = {
  publicId: () => loop.publicId,
  accountId: () => loop.accountId,
  name: () => "returns",
  file: ({ api }) => (api === "public" ? "sdk.js" : "console.js"),
  loopId: async (route) =>
    route === routes.deleteLoop
      ? (await ok(owner.post(`/accounts/${loop.accountId}/loops`, record))).id
      : loop.id,
  invitationId: async () => (await invite(loop.accountId)).id,
  keyId: async (route) =>
    (await (route === routes.revokeDeployKey ? loop.mintDeployKey() : loop.mintKey())).id,
  async deliveryId() {
    await runToRest(loop.admin);
    return (await deliveriesOf(loop, Boolean))[0].id;
  },
  async userId() {
    const leaver = await stack.person("leaver");
    await loop.addMember(leaver);
    return `${leaver.id}`;
  },
  async runId({ api }) {
    const starter = api === "public" ? callers.user : member.under(`/loops/${loop.id}`);
    return (await ok(starter.post("/runs", { input: "hello" }))).id;
  },
};

test.each(Object.entries<Route>(routes))("%s admits only whom it should", async (name, route) => {
  const [method = "", template = ""] = route.key.split(" ");
  let path = template;
  for (const [slot, parameter = ""] of template.matchAll(/\{(\w+)\}/g)) {
    path = path.replace(slot, `${await parameters[parameter]?.(route)}`);
  }
  if (route.query?.includes("realm")) path += "?subject=shopper";

  const api = new Client(route.api === "public" ? stack.publicUrl : stack.consoleUrl);
  const got: Record<string, string> = {};
  for (const [caller, { defaults }] of Object.entries(callers)) {
    const body = route.body && (await bodies[route.body]());
    const result = await outcome(api.send(method, path, body, defaults));
    // A conflict is about the thing, such as a run that isn't waiting, and comes after the caller is judged.
    got[caller] = result === `${route.status}` || result === "409 conflict" ? yes : result;
  }
  expect(got).toEqual(expected[name as RouteName]);
});
