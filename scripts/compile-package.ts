import { execFileSync } from "node:child_process";
import { chmod, cp, rm, writeFile } from "node:fs/promises";
import main from "../package.json" with { type: "json" };
import { recordJsonSchema } from "./record-schema.ts";

const writeJson = (path: string, value: object): Promise<void> =>
  writeFile(path, `${JSON.stringify(value, null, 2)}\n`);

// Node strips no types under node_modules, so an installed Loopgate runs from `dist/package/`.
await rm("dist/package", { recursive: true, force: true });
execFileSync(process.execPath, ["node_modules/typescript/bin/tsc", "-p", "scripts/tsconfig.node.json"], {
  stdio: "inherit",
});
// npx links a checkout once, and marks the command executable only then.
await chmod(main.bin.loopgate, 0o755);
await writeJson("dist/record.schema.json", recordJsonSchema());

// `client/` is also a package of its own, for a backend or a page that has no use for the CDK.
const client = "dist/loopgate-client";
const entry = (name: string): object => ({ types: `./${name}/index.d.ts`, default: `./${name}/index.js` });
await rm(client, { recursive: true, force: true });
await cp("dist/package/client", client, { recursive: true });
await cp("client/README.md", `${client}/README.md`);
await writeJson(`${client}/package.json`, {
  name: "loopgate-client",
  version: main.version,
  description: "Loopgate's libraries for servers, browsers and the AI SDK.",
  type: "module",
  sideEffects: false,
  engines: main.engines,
  exports: {
    ".": entry("server"),
    "./server": entry("server"),
    "./browser": entry("browser"),
    "./ai": entry("ai"),
    "./package.json": "./package.json",
  },
  dependencies: { jose: main.dependencies.jose },
  peerDependencies: { ai: main.peerDependencies.ai },
  peerDependenciesMeta: { ai: main.peerDependenciesMeta.ai },
});
