import { randomUUID } from "node:crypto";
import { setEnvironmentData } from "node:worker_threads";
import type { TableName } from "../../lambdas/aws/layout.ts";
import type { Settings } from "../../lib/settings.ts";
import type { AwsCall } from "../../local/aws/protocol.ts";
import { mintToken } from "../../local/login/tokens.ts";
import { type LocalStack, type StackOptions, startLocalStack } from "../../local/stack.ts";
import { openStore } from "../../local/store.ts";
import { Teardown } from "../../local/teardown.ts";
import { type Assembly, synthesize } from "../../local/template/synthesize.ts";
import { Interceptor, serialBackend } from "./interceptor.ts";
import { open } from "./open.ts";
import { needsOf, PermissionCheck } from "./permissions.ts";
import { product } from "./product.ts";
import { QueueControl } from "./queues.ts";
import { misfits } from "./response-check.ts";
import { withoutSchedules } from "./schedules.ts";
import { assembly, scratchDir } from "./scratch.ts";
import { tableOf } from "./tables.ts";

export interface TestStackOptions {
  /** Also seed and serve the demo shop, as `stack.demo`. */
  demo?: boolean;
  /** Deployment settings. The app is then synthesized for this stack alone. */
  settings?: Settings;
  /** New values for these variables, in each function that has them. */
  environment?: Record<string, string>;
  /** Let functions run on their schedules. */
  schedules?: boolean;
  /** Let log lines reach the meter. */
  metering?: boolean;
  /** Changes the synthesized resources before they are deployed. */
  edit?(resources: Assembly["resources"]): void;
  /** The origin of another emulator, such as moto, to take the place of all four AWS stand-ins. */
  awsAt?: string;
  /** The directory of a stack that has stopped. */
  dataDir?: string;
  /** The time on the stack's clock when it starts. */
  startsAt?: number;
}

async function assemble({ environment = {}, edit, schedules, metering, settings }: TestStackOptions) {
  const app = await (settings ? synthesize(await scratchDir(), undefined, settings) : assembly());
  for (const { Properties } of Object.values(app.resources)) {
    const { Variables = {} } = (Properties?.Environment ?? {}) as { Variables?: Record<string, unknown> };
    for (const [name, value] of Object.entries(environment)) if (name in Variables) Variables[name] = value;
  }
  // Tests sweep when they choose to.
  if (!schedules) withoutSchedules(app);
  // The meter's calls would come at any moment, among those that a test counts or spoils.
  for (const [id, { Type }] of Object.entries(app.resources)) {
    if (Type === "AWS::Logs::SubscriptionFilter" && !metering) delete app.resources[id];
  }
  edit?.(app.resources);
  return app;
}

/** A clock shared with the function instances, through memory that their preload reads. */
function sharedClock() {
  const offsetMs = new Float64Array(new SharedArrayBuffer(8));
  const preload = new URL(`./instance-preload.ts?${randomUUID()}`, import.meta.url).href;
  setEnvironmentData(preload, offsetMs);
  const offset = () => offsetMs[0] ?? 0;
  return {
    preload,
    now: () => Date.now() + offset(),
    advance: (ms: number) => void offsetMs.fill(offset() + ms),
  };
}

async function startDemoFor({ urls, signer }: LocalStack, dataDir: string) {
  const { startDemo } = await import("../../local/demo/index.ts");
  const ownerToken = () => mintToken(signer, "owner");
  return startDemo({
    publicUrl: urls.public,
    consoleUrl: urls.console,
    mailUrl: urls.mail,
    dataDir,
    port: 0,
    ownerToken,
  });
}

/** A whole Loopgate in this process. See test/README.md. */
export async function startStack(options: TestStackOptions = {}) {
  const dataDir = options.dataDir ?? (await scratchDir());
  const teardown = new Teardown();
  const { preload, now, advance } = sharedClock();
  if (options.startsAt) advance(options.startsAt - now());
  const logs: { fn: string; text: string }[] = [];
  const findings: string[] = [];
  const permissions = new PermissionCheck();
  const queues = new QueueControl();
  const elsewhere = options.awsAt && serialBackend(options.awsAt, now);
  const interceptor = new Interceptor(async ({ fn = "", instance = 0 }: AwsCall) =>
    local.lambda.functions.get(fn)?.instances[instance]?.kill("Killed by a test"),
  );

  const hooks = {
    log: (fn, text) => logs.push({ fn, text }),
    onInvoked: (invoked) => findings.push(...misfits(invoked)),
    async intercept(call, next) {
      for (const need of needsOf(call)) permissions.note(need);
      // Connections are held in this process, whichever emulator has the rest.
      const backend = (call.service !== "execute-api" && elsewhere) || next;
      return queues.watch(call, await interceptor.intercept(call, backend));
    },
  } satisfies Partial<StackOptions>;
  const store = teardown.add(await openStore(dataDir));
  const local: LocalStack = await startLocalStack(
    { ...hooks, dataDir, store, port: 0, preload, now, assemble: () => assemble(options) },
    teardown,
  ).catch((error) => teardown.close().then(() => Promise.reject(error)));

  async function endTest() {
    interceptor.clear();
    const found = new Set([...findings.splice(0), ...(await permissions.denials(local.template))]);
    if (found.size > 0) throw new Error([...found].join("\n"));
  }
  const life = {
    endTest,
    stop: () => (open.delete(life) ? teardown.close().then(endTest) : Promise.resolve()),
  };
  open.add(life);

  return {
    ...product(local.urls, local.signer, now),
    ...life,
    demo: options.demo ? teardown.add(await startDemoFor(local, dataDir)) : undefined,
    dataDir,
    local,
    aws: interceptor,
    logs,
    logText: () => logs.map(({ text }) => text).join(""),
    now,
    advanceClock: advance,
    table: (name: TableName) => tableOf(local, name),
    replaceRootSecret: (SecretString: string) =>
      local.aws.call("secretsmanager", "PutSecretValue", {
        SecretId: local.template.only("SecretsManager::Secret"),
        SecretString,
      }),
    /** One pass of each function that has a schedule. */
    async sweep() {
      await Promise.all([
        local.lambda.invoke("sweeper", { Records: [{ body: "sweep" }] }),
        local.lambda.invoke("eraser", {}),
        local.lambda.invoke("webhooks", {}),
      ]);
    },
    settle: () => queues.settle(local),
    redeliver: () => queues.redeliver(local),
    /** Ends every instance, so that each function's next request starts cold. */
    async coldStart() {
      const instances = [...local.lambda.functions.values()].flatMap((fn) => fn.instances);
      await Promise.all(instances.map((instance) => instance.kill()));
    },
  };
}

export type Stack = Awaited<ReturnType<typeof startStack>>;
