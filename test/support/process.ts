import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { arn } from "../../local/account.ts";
import { secretArn } from "../../local/aws/secrets.ts";
import type { LocalJson } from "../../local/launch.ts";
import { readSigner, type Signer } from "../../local/login/tokens.ts";
import { queueName } from "../../local/template/provision.ts";
import { readAssembly } from "../../local/template/synthesize.ts";
import { Template } from "../../local/template/template.ts";
import { open } from "./open.ts";
import { PermissionCheck } from "./permissions.ts";
import { product } from "./product.ts";
import { scratchDir } from "./scratch.ts";
import { waitFor } from "./wait.ts";

const command = fileURLToPath(new URL("../../bin/loopgate.ts", import.meta.url));
const preload = new URL("./process-preload.ts", import.meta.url).href;

interface CommandOptions {
  cwd?: string;
  env?: Record<string, string>;
  input?: string;
  nodeFlags?: string[];
}

/** Starts the real `loopgate` command. `output` grows as it runs, and `ended` adds its exit code. */
export function spawnCommand(args: string[], { cwd, env, input, nodeFlags = [] }: CommandOptions = {}) {
  const child = spawn(process.execPath, [...nodeFlags, command, ...args], {
    cwd,
    env: { ...process.env, ...env },
  });
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"] as const) {
    child[name].setEncoding("utf8").on("data", (text) => {
      output[name] += text;
    });
  }
  child.stdin.end(input);
  const ended = once(child, "close").then(([code]) => ({ ...output, code: code as number | null }));
  const signal = (name: NodeJS.Signals) => {
    child.kill(name);
    return ended;
  };
  open.add({ stop: () => signal("SIGKILL") });
  return { child, output, ended, signal };
}

export const runCommand = (args: string[], options?: CommandOptions) => spawnCommand(args, options).ended;

async function checkNotes(notesFile: string, dataDir: string) {
  const notes = (await readFile(notesFile, "utf8"))
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  const template = new Template(await readAssembly(join(dataDir, "cdk.out")));
  for (const id of template.ids("SQS::Queue"))
    template.assign(id, "Arn", arn("sqs", queueName(template, id)));
  for (const id of template.ids("SecretsManager::Secret")) template.assign(id, "Ref", secretArn(id));
  const permissions = new PermissionCheck();
  for (const { need } of notes) if (need) permissions.note(need);
  const found = [...notes.flatMap(({ misfit }) => misfit ?? []), ...(await permissions.denials(template))];
  if (found.length > 0) throw new Error(found.join("\n"));
}

/** `loopgate start` in a process of its own, demo and all, once it is ready. */
export async function startProcess(options: CommandOptions & { dataDir?: string } = {}) {
  const dataDir = options.dataDir ?? (await scratchDir());
  const notesFile = join(await scratchDir(), "notes");
  const { child, output, signal } = spawnCommand(["start", "--port", "0", "--data", dataDir], {
    ...options,
    env: { ...options.env, LOOPGATE_TEST_NOTES: notesFile },
    nodeFlags: ["--import", preload],
  });
  await waitFor(
    () => output,
    ({ stdout }) => stdout.includes("Ctrl-C") || child.exitCode !== null,
  );
  if (child.exitCode !== null) throw new Error(`loopgate start failed: ${output.stderr}`);

  const ready: LocalJson = JSON.parse(await readFile(join(dataDir, "local.json"), "utf8"));
  const urls = {
    public: ready.public_url,
    console: ready.console_url,
    mail: ready.mail_url,
    login: ready.login_url,
  };
  const life = {
    /** Ctrl-C unless told otherwise. Gives the output and the exit code. */
    async stop(how: NodeJS.Signals = "SIGINT") {
      const ended = await signal(how);
      if (open.delete(life)) await checkNotes(notesFile, dataDir);
      return ended;
    },
  };
  open.add(life);
  return {
    ...product(urls, (await readSigner(dataDir)) as Signer, Date.now),
    ...life,
    ready,
    dataDir,
    output,
  };
}
