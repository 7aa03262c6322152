import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { everySetting, resource, resources, synth } from "./synth.ts";

const first = synth({ people: ["owner@example.com", "member@example.com"], mailFrom: "codes@example.com" });

// Another app's feature flags, other settings and a longer list of people, in another order and case.
const later = synth(
  {
    ...everySetting,
    socketAccessLogs: false,
    name: "Loopgate",
    people: ["added@example.com", "Member@Example.com", "owner@example.com"],
    mailIdentityExists: true,
  },
  { context: JSON.parse(readFileSync("node_modules/aws-cdk-lib/recommended-feature-flags.json", "utf8")) },
);

const ids = (template, type) => resources(template, type).map(({ id }) => id);

// CloudFormation replaces a resource whose logical id changes. Add to these lists, but never edit them.
const retained = {
  "DynamoDB::Table": [
    "AccountsTable81C15AE5",
    "LoopsTable901EC552",
    "KeysTableDD857A22",
    "RunsTable9D121A51",
    "StepsTableF5F5879D",
    "SlotsTable4636FE13",
    "CollectionsTable0BB1CCFE",
    "LimitsTable7D6B5FA5",
    "AssertionsTable14C968AC",
    "ConnectionsTable8000B8A1",
    "UsersTable9725E9C8",
    "DeliveriesTable5841210B",
    "UsageTable28300137",
  ],
  "SQS::Queue": [
    "ChatsDeadLettersD2AA26A5",
    "ChatsTurnsC0935C9A",
    "KeyRunsDeadLettersFD9783B3",
    "KeyRunsTurns425A9305",
  ],
  "SecretsManager::Secret": ["RootSecretD303C2C8"],
  "Cognito::UserPool": ["PeoplePoolC64A4D1E"],
};
const named = {
  "ApiGatewayV2::Api": ["PublicApiHttp2D6A5374", "ConsoleApiHttpB1B8B36C", "SocketApiWebSocketC2A1DD59"],
  "ApiGatewayV2::Stage": [
    "PublicApiHttpStageF7668240",
    "ConsoleApiHttpStage7D491C9C",
    "SocketApiStage5E71A516",
  ],
  "Cognito::UserPoolClient": ["LoginClientC04CF64D"],
  "Cognito::UserPoolDomain": ["LoginDomainC59F1893"],
  "Logs::LogGroup": [
    "PublicApiLogsD80FE70E",
    "ConsoleApiLogs92211D80",
    "ExchangeLogsFFDC24E1",
    "RunsLogs6F0A63F3",
    "AccountsLogsEBFFF4AD",
    "LoopsLogs8765B50D",
    "KeysLogs7981C88C",
    "RotateLogs54215EB0",
    "UsersLogs2FB0860A",
    "SiteLogsBCCC85C3",
    "SocketsLogsDBECD7FF",
    "WorkerLogs4B5B6506",
    "SweeperLogs964BB71D",
    "EraserLogs5EA988AF",
    "MeterLogsD5912664",
    "WebhooksLogs2491A35F",
  ],
};

test.each(Object.entries(retained))("each %s keeps its logical id, and is retained", (type, pinned) => {
  expect(ids(first.data, type)).toEqual(pinned);
  expect(ids(later.data, type)).toEqual(pinned);
  for (const found of resources(first.data, type)) {
    // A rollback removes what it has just created, unless deletion protection would make it fail.
    const isProtected = found.DeletionProtectionEnabled || found.DeletionProtection === "ACTIVE";
    expect(found).toMatchObject({
      DeletionPolicy: isProtected ? "Retain" : "RetainExceptOnCreate",
      UpdateReplacePolicy: "Retain",
    });
  }
});

test.each(Object.entries(named))("each %s keeps its logical id", (type, pinned) => {
  expect(ids(first.service, type)).toEqual(pinned);
  expect(ids(later.service, type)).toEqual(pinned);
});

test("custom domains keep their logical ids", () => {
  expect(ids(later.service, "ApiGatewayV2::DomainName")).toEqual([
    "PublicApiDomain6791924D",
    "ConsoleApiDomainB1386533",
  ]);
});

test.each([
  ["a1b2c3d4e5", "loopgate-a1b2c3d4e5"],
  ["1aws2aws34", "loopgate-1a-ws2a-ws34"],
  ["awsamazon1", "loopgate-a-wsa-mazon1"],
  ["123cognito", "loopgate-123c-ognito"],
])("the login domain of the API %s is %s: as released, unless Cognito would refuse that", (apiId, prefix) => {
  function evaluate(value) {
    if (typeof value === "string") return value;
    if (Array.isArray(value)) return value.map(evaluate);
    if (value.Ref) return apiId;
    const [separator, operand] = evaluate(value["Fn::Join"] ?? value["Fn::Split"]);
    return value["Fn::Join"] ? operand.join(separator) : operand.split(separator);
  }
  expect(evaluate(resource(first.service, "Cognito::UserPoolDomain").Domain)).toBe(prefix);
});

test("a login keeps its id and properties however people changes around it", () => {
  for (const { data } of [first, later]) {
    expect(data.Resources.PeopleLoginc8cd3c6427301eaf29E4ED62.Properties).toEqual({
      UserPoolId: { Ref: "PeoplePoolC64A4D1E" },
      Username: "owner@example.com",
      DesiredDeliveryMediums: ["EMAIL"],
      UserAttributes: [
        { Name: "email", Value: "owner@example.com" },
        { Name: "email_verified", Value: "true" },
      ],
    });
  }
  const [before, after] = [first, later].map(({ data }) => ids(data, "Cognito::UserPoolUser"));
  expect(after).toHaveLength(3);
  expect(after).toEqual(expect.arrayContaining(before));
});

test("the root secret's recipe stays the same, since a change would make a new value", () => {
  expect(resource(first.data, "SecretsManager::Secret").GenerateSecretString).toEqual({
    ExcludePunctuation: true,
    PasswordLength: 64,
  });
});

test("every table is protected, and backed up unless its items expire", () => {
  for (const table of resources(first.data, "DynamoDB::Table")) {
    expect(table.DeletionProtectionEnabled).toBe(true);
    expect(table.PointInTimeRecoverySpecification.PointInTimeRecoveryEnabled).toBe(
      !table.TimeToLiveSpecification,
    );
  }
});

test("tables with indexes are created one at a time, as CloudFormation's reference asks", () => {
  const indexed = resources(later.data, "DynamoDB::Table").filter(
    (table) => table.GlobalSecondaryIndexes ?? table.LocalSecondaryIndexes,
  );
  expect(indexed.length).toBeGreaterThan(1);
  for (const [position, { DependsOn }] of indexed.slice(1).entries()) {
    expect(DependsOn).toContain(indexed[position].id);
  }
});

test("the mail identity is retained and made first, unless it exists already", () => {
  const identity = resource(first.data, "SES::EmailIdentity");
  expect(identity).toMatchObject({ id: "MailIdentity4365A1C5", DeletionPolicy: "RetainExceptOnCreate" });
  for (const type of Object.keys(retained)) {
    for (const { DependsOn } of resources(first.data, type)) expect(DependsOn).toContain(identity.id);
  }
  expect(JSON.stringify(later.data)).not.toContain("AWS::SES::EmailIdentity");
});
