import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { App } from "aws-cdk-lib";
import { AwsSolutionsChecks } from "cdk-nag";
import { defineLoopgate } from "../../lib/index.ts";

const certificate = "arn:aws:acm:us-east-1:111122223333:certificate/0a1b2c3d-0000-4000-8000-000000000000";

const secrets = "arn:aws:secretsmanager:us-east-1:111122223333:secret";

export const samlSettings = {
  ssoMetadataUrl: "https://login.example.com/metadata.xml",
  ssoPeople: ["example.com"],
  ssoAccountCreators: ["owner@example.com"],
};

/** But for SAML, which can't go with OIDC. */
export const everySetting = {
  name: "Staging",
  people: ["owner@example.com", "member@example.com"],
  loginMailFrom: "logins@example.com",
  requireMfa: true,
  ssoIssuer: "https://login.example.com",
  ssoClientId: "loopgate",
  ssoClientSecret: `${secrets}:sso-AbCdEf`,
  ssoEmailAttribute: "upn",
  ssoPeople: ["example.com"],
  ssoAccountCreators: ["owner@example.com"],
  mailFrom: "codes@example.com",
  mailIdentityExists: false,
  mailPerLoopDaily: 11,
  mailTotalDaily: 22,
  ownDomains: ["example.net", "example.org"],
  publicDomain: "loops.example.com",
  publicCertificate: certificate,
  consoleDomain: "console.example.com",
  consoleCertificate: certificate,
  proxySecret: `${secrets}:proxy-AbCdEf`,
  proxyAddressHeader: "CloudFront-Viewer-Address",
  proxyConsole: true,
  alarmEmail: "oncall@example.com",
  publicRequestsPerSecond: 33,
  consoleRequestsPerSecond: 44,
  socketAccessLogs: true,
  chatConcurrency: 55,
  keyConcurrency: 6,
};

/** Both templates, and what cdk-nag finds in them. `extend` may change the stacks first. */
export function synth(settings = {}, { context = {}, extend = (_stacks) => {} } = {}) {
  const outdir = mkdtempSync(join(tmpdir(), "loopgate-synth-"));
  try {
    const app = new App({ outdir, context: { "aws:cdk:disable-asset-staging": true, ...context } });
    const stacks = defineLoopgate(app, settings);
    extend(stacks);
    const assembly = app.synth();
    const [data, service] = [stacks.data, stacks.service].map((stack) =>
      assembly.getStackArtifact(stack.artifactId),
    );
    return {
      data: data.template,
      service: service.template,
      stackNames: [data.stackName, service.stackName],
      warnings: [...data.messages, ...service.messages].map(({ entry }) => entry.data),
      findings: new AwsSolutionsChecks(app).validateScope(app).violations.map(({ ruleName }) => ruleName),
    };
  } finally {
    rmSync(outdir, { recursive: true });
  }
}

/**
 * A template's resources of one type, such as `SQS::Queue`, each with its logical id and properties.
 * There must be some, or a loop over them would check nothing.
 */
export function resources(template, type) {
  const found = Object.entries(template.Resources)
    .filter(([, { Type }]) => Type === `AWS::${type}`)
    .map(([id, { Properties, ...attributes }]) => ({ id, ...attributes, ...Properties }));
  if (found.length === 0) throw new Error(`Found no ${type}`);
  return found;
}

/** The one resource of a type whose logical id starts with `prefix`. */
export function resource(template, type, prefix = "") {
  const found = resources(template, type).filter(({ id }) => id.startsWith(prefix));
  if (found.length !== 1) throw new Error(`Found ${found.length} of ${type} that start with "${prefix}"`);
  return found[0];
}
