import { randomUUID } from "node:crypto";
import { SignJWT } from "jose";
import { scopes as allScopes } from "../../lambdas/rules/vocabulary.ts";
import { type Client, ok, type RequestOptions } from "./client.ts";

export type LoopRecord = string | Record<string, unknown>;

/** An echo loop with every way in, every scope and no limits, for a test to change one part of. */
export function openRecord(kind = "anonymous", more: Record<string, unknown> = {}) {
  return {
    identity: { kind, limits: { per_ip: "unlimited", per_subject_runs: "unlimited" } },
    delivery: {
      kinds: ["embed", "sdk", "api"],
      origins: ["https://www.example.com"],
      api_key_scopes: allScopes,
    },
    ...more,
  };
}

/** Publishes a record as a new loop, in a new account unless one is named. */
export async function publishLoop(
  owner: Client,
  publicApi: Client,
  now: () => number,
  record: LoopRecord,
  inAccount?: string,
) {
  const accountId: string = inAccount ?? (await ok(owner.post("/accounts", { name: "Shop" }))).id;
  const id: string = (await ok(owner.post(`/accounts/${accountId}/loops`, record))).id;
  const admin = owner.under(`/loops/${id}`);
  const publicId: string = (await ok(admin.post("/publish"))).public_id;
  const api = publicApi.under(`/api/loops/${publicId}`);
  const keyClient = ({ id, key }: { id: string; key: string }) =>
    Object.assign(api.with({ token: key }), { id, key });

  const loop = {
    id,
    publicId,
    accountId,
    /** The owner, under `/console`. */
    owner,
    /** The owner, under `/console/loops/{id}`. */
    admin,
    /** Nobody, under `/api/loops/{publicId}`. */
    api,
    /** Brings a person into the loop's account, by invitation. */
    async addMember(person: Client, role = "member") {
      const { code } = await ok(owner.post(`/accounts/${accountId}/invitations`, { role }));
      await ok(person.post("/invitations/accept", { code }));
    },
    publish: (next: LoopRecord) => ok(admin.post("/publish", next)),
    secret: async (): Promise<string> => (await ok(admin.get("/secret"))).secret,

    /** A fresh assertion, signed with the present secret unless given another. */
    async assertion(claims: Record<string, unknown> = {}, secret?: string) {
      return new SignJWT({ sub: "shopper", jti: randomUUID(), iat: Math.floor(now() / 1000), ...claims })
        .setProtectedHeader({ alg: "HS256" })
        .sign(Buffer.from(secret ?? (await loop.secret())));
    },

    /** A user's client, with the answer's `token`, `subject` and `visitor`. It keeps `options`. */
    async signIn(body: object = {}, options: RequestOptions = {}) {
      const identity: { token: string; subject: string; visitor?: string } = await ok(
        api.post("/identities", body, options),
      );
      return Object.assign(api.with({ ...options, token: identity.token }), identity);
    },

    signInAs: async (sub: string, claims: object = {}, options?: RequestOptions) =>
      loop.signIn({ assertion: await loop.assertion({ sub, ...claims }) }, options),

    /** A key's client, with its `id` and `key`. */
    async mintKey(scopes: readonly string[] = allScopes, more: object = {}) {
      return keyClient(await ok(admin.post("/keys", { scopes, ...more })));
    },

    rollKey: async (keyId: string, grace: string) =>
      keyClient(await ok(admin.post(`/keys/${keyId}/roll`, { grace }))),
    mintDeployKey: async (more: object = {}) => keyClient(await ok(admin.post("/deploy-keys", more))),
  };
  return loop;
}

export type Loop = Awaited<ReturnType<typeof publishLoop>>;
