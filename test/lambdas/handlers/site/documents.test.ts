import { Validator } from "@seriousme/openapi-schema-validator";
import { Ajv2020 } from "ajv/dist/2020.js";
import { expect, test } from "vitest";
import { routes } from "../../../../lambdas/http/routes/index.ts";
import type { Route } from "../../../../lambdas/http/routes/route.ts";
import { errorCatalogue } from "../../../../lambdas/rules/errors.ts";
import { minute } from "../../../../lambdas/rules/time.ts";
import { ok, runToRest, startStack } from "../../../support/index.ts";

const stack = await startStack();
const openApi = await ok(stack.api.get("/openapi.json"));

test("/openapi.json is valid OpenAPI 3.1, and every reference in it resolves", async () => {
  const validator = new Validator();
  expect(await validator.validate(structuredClone(openApi))).toEqual({ valid: true });
  expect(validator.version).toBe("3.1");
});

test("/openapi.json has every route of both APIs, at its own server, and every error code", () => {
  const apiRoutes = Object.entries<Route>(routes).filter(
    ([, { api, key }]) => api === "public" || key.includes(" /console/"),
  );
  for (const [operationId, { api, key, status, body }] of apiRoutes) {
    const [method = "", path = ""] = key.split(" ");
    const operation = openApi.paths[path][method.toLowerCase()];
    expect(operation).toMatchObject({ operationId, responses: { [status]: {}, default: {} } });
    expect((operation.servers ?? openApi.servers)[0].url).toBe(
      api === "public" ? stack.publicUrl : stack.consoleUrl,
    );
    expect("requestBody" in operation).toBe(body !== undefined);
  }
  for (const code of Object.keys(errorCatalogue)) {
    expect(openApi.components.responses.problem.description).toContain(code);
  }
});

test("its schemas fit real traffic, and refuse what the API refuses", async () => {
  const ajv = new Ajv2020({ validateFormats: false });
  const fits = (name: string, value: unknown) => ajv.validate(openApi.components.schemas[name], value);
  const user = await (await stack.publishLoop()).signIn();
  expect(fits("run", await runToRest(user, { order: 1 }))).toBe(true);
  expect(fits("runs", await ok(user.get("/runs")))).toBe(true);
  expect(fits("problem", (await user.get("/collections")).body)).toBe(true);
  for (const body of [
    { input: "hello" },
    { input: { order: 1 } },
    {},
    { input: " " },
    { input: [] },
    { input: "a", extra: 1 },
  ])
    expect(fits("startRunBody", body)).toBe((await user.post("/runs", body)).status === 201);
});

test("a body is marked as required wherever leaving it out can never work", () => {
  const isRequired = (path: string) => openApi.paths[path].post.requestBody.required;
  expect(["/api/loops/{publicId}/runs", "/console/loops/{loopId}/keys"].map(isRequired)).toEqual([
    true,
    true,
  ]);
  expect(
    ["/console/loops/{loopId}/publish", "/console/loops/{loopId}/secret/rotate"].map(isRequired),
  ).toEqual([false, false]);
});

test("the key set holds public keys only, and keeps the old one when the root secret is replaced", async () => {
  const keySet = async () => (await ok(stack.api.get("/.well-known/jwks.json"))).keys;
  const [key] = await keySet();
  expect(Object.keys(key).sort()).toEqual(["alg", "crv", "kid", "kty", "use", "x", "y"]);
  await stack.replaceRootSecret("a".repeat(64));
  stack.advanceClock(5 * minute);
  expect(await keySet()).toEqual([expect.not.objectContaining({ kid: key.kid }), key]);
});

test("a document that a client already has is not sent again", async () => {
  const { headers } = await stack.api.get("/openapi.json");
  const again = await stack.api.get("/openapi.json", { headers: { "if-none-match": headers.etag } });
  expect([again.status, again.text]).toEqual([304, ""]);
});
