import { readFileSync } from "node:fs";
import { Queue } from "aws-cdk-lib/aws-sqs";
import { describe, expect, test } from "vitest";
import { routes } from "../../lambdas/http/routes/index.ts";
import { everySetting, resource, resources, synth } from "./synth.ts";

const bare = synth();
const full = synth(everySetting);
const careless = synth({}, { extend: ({ service }) => new Queue(service, "Careless") });

const environment = ({ service }, name) => resource(service, "Lambda::Function", name).Environment.Variables;
const isHttp = ({ id }) => !id.startsWith("SocketApi");
const statements = (policy) => policy.PolicyDocument.Statement;

describe("cdk-nag", () => {
  test("finds nothing, with no settings or with all", () => {
    expect([...bare.findings, ...full.findings]).toEqual([]);
  });

  test("would find something that is added carelessly", () => {
    expect(careless.findings).toContain("AwsSolutions-SQS4");
  });
});

describe("settings", () => {
  test("a bare synth warns of people and mailFrom", () => {
    expect(bare.warnings.join()).toMatch(/"people" is empty.*"mailFrom" is missing/);
    expect(full.warnings.join()).not.toContain("The setting");
  });

  test("more people than Cognito can invite in a day get a warning, unless SES sends the invitations", () => {
    const people = Array.from({ length: 51 }, (_, index) => `person${index}@example.com`);
    expect(synth({ people }).warnings.join()).toContain("50 emails a day");
    const { warnings, data } = synth({ people, loginMailFrom: "logins@example.com" });
    expect(warnings.join()).not.toContain("50 emails a day");
    const { EmailConfiguration } = resource(data, "Cognito::UserPool");
    expect(EmailConfiguration).toMatchObject({
      EmailSendingAccount: "DEVELOPER",
      From: "logins@example.com",
    });
    expect(JSON.stringify(EmailConfiguration.SourceArn)).toContain(":identity/example.com");
  });

  test("a template with no people has a rule against deploying it, which would delete every login", () => {
    expect(JSON.stringify(bare.data.Rules)).toContain("people is empty");
    expect(JSON.stringify(full.data.Rules)).not.toContain("people is empty");
  });

  test("the outputs are the two URLs, the socket's origin, and what domains, a proxy and a provider need", () => {
    expect(Object.keys(bare.service.Outputs)).toEqual(["PublicUrl", "ConsoleUrl", "SocketOrigin"]);
    expect(full.service.Outputs).toEqual({
      PublicUrl: { Value: "https://loops.example.com" },
      ConsoleUrl: { Value: "https://console.example.com" },
      SocketOrigin: expect.anything(),
      PublicDomainTarget: expect.anything(),
      ConsoleDomainTarget: expect.anything(),
      PublicGatewayUrl: expect.anything(),
      ConsoleGatewayUrl: expect.anything(),
      SsoRedirectUrl: expect.anything(),
    });
  });

  test("each reaches its resource", () => {
    const { data, service } = full;
    expect(environment(full, "Worker")).toMatchObject({
      PUBLIC_URL: "https://loops.example.com",
      MAIL_FROM: "codes@example.com",
      MAIL_PER_LOOP_DAILY: "11",
      MAIL_TOTAL_DAILY: "22",
    });
    expect(environment(full, "Loops").OWN_DOMAINS).toBe("example.net,example.org");
    expect(JSON.stringify(environment(full, "Loops").OWN_ORIGINS)).toMatch(
      /loops\.example\.com.*PublicApi.*console\.example\.com.*ConsoleApi/,
    );
    expect(resource(data, "Cognito::UserPool").MfaConfiguration).toBe("ON");
    expect(resource(service, "SNS::Subscription").Endpoint).toBe("oncall@example.com");
    const stages = resources(service, "ApiGatewayV2::Stage").filter(isHttp);
    expect(stages.map((stage) => stage.DefaultRouteSettings.ThrottlingRateLimit)).toEqual([33, 44]);
    const sources = resources(service, "Lambda::EventSourceMapping");
    expect(sources.map((source) => source.ScalingConfig.MaximumConcurrency)).toEqual([55, 6, 2, 2, 10, 50]);
  });

  test("deployments with different names share no physical name", () => {
    const names = (synthesized) =>
      [
        ...synthesized.stackNames,
        environment(synthesized, "Loops").LOOP_SECRET_PREFIX,
        ...resources(synthesized.service, "Logs::LogGroup").map((group) => group.LogGroupName),
        ...resources(synthesized.service, "CloudWatch::Alarm").map((alarm) => alarm.AlarmName),
        resource(synthesized.service, "CloudWatch::Dashboard").DashboardName,
      ].map((name) => JSON.stringify(name));
    expect(bare.stackNames).toEqual(["LoopgateData", "LoopgateService"]);
    expect(names(full).filter((name) => names(bare).includes(name))).toEqual([]);
  });
});

describe("routes", () => {
  const { Resources } = bare.service;
  const deployed = resources(bare.service, "ApiGatewayV2::Route")
    .filter(isHttp)
    .map((route) => {
      const integration = Resources[route.Target["Fn::Join"][1][1].Ref].Properties;
      const [functionId] = integration.IntegrationUri["Fn::GetAtt"];
      const [api, fn] = [route.ApiId.Ref, functionId].map((id) => /^[A-Z][a-z]+/.exec(id)[0].toLowerCase());
      return { ...route, functionId, line: `${api} ${route.RouteKey} ${fn}` };
    });

  test("are the route table, a preflight for each public API path, and two fallbacks", () => {
    const table = Object.values(routes).map(({ api, key, fn }) => `${api} ${key} ${fn}`);
    const preflights = table
      .filter((line) => /^public \w+ \/api\//.test(line))
      .map((line) => line.replace(/ \w+ /, " OPTIONS "));
    const expected = new Set([...table, ...preflights, "public $default site", "console $default site"]);
    expect(deployed.map(({ line }) => line).sort()).toEqual([...expected].sort());
  });

  test("need an access token under /console, and only there", () => {
    for (const { line, AuthorizationType, AuthorizationScopes } of deployed) {
      const expected = line.includes(" /console/")
        ? ["JWT", [environment(bare, "Site").LOGIN_SCOPE]]
        : ["NONE", undefined];
      expect([AuthorizationType, AuthorizationScopes], line).toEqual(expected);
    }
  });

  test("may each invoke their function, the fallbacks too", () => {
    const permitted = resources(bare.service, "Lambda::Permission").map(({ FunctionName, SourceArn }) => [
      FunctionName["Fn::GetAtt"][0],
      SourceArn["Fn::Join"]?.[1].slice(-2),
    ]);
    for (const { functionId, ApiId } of deployed) {
      expect(permitted).toContainEqual([functionId, [ApiId, "/*"]]);
    }
  });

  test("leave CORS to the functions", () => {
    for (const api of resources(full.service, "ApiGatewayV2::Api")) {
      expect(api.CorsConfiguration).toBeUndefined();
    }
  });
});

describe("the WebSocket API", () => {
  const socketRoutes = resources(bare.service, "ApiGatewayV2::Route").filter((route) => !isHttp(route));
  const stage = resource(bare.service, "ApiGatewayV2::Stage", "SocketApi");

  test("invokes a function when a connection opens or closes, and never for a message", () => {
    const typeOf = ({ Target }) =>
      bare.service.Resources[Target["Fn::Join"][1][1].Ref].Properties.IntegrationType;
    expect(Object.fromEntries(socketRoutes.map((route) => [route.RouteKey, typeOf(route)]))).toEqual({
      $connect: "AWS_PROXY",
      $disconnect: "AWS_PROXY",
      $default: "MOCK",
    });
  });

  test("throttles each route, once it exists", () => {
    for (const { id, RouteKey } of socketRoutes) {
      expect(stage.RouteSettings[RouteKey]).toEqual({ ThrottlingRateLimit: 500, ThrottlingBurstLimit: 500 });
      expect(stage.DependsOn).toContain(id);
    }
  });

  test("needs the account's logging role only if asked for access logs, and never replaces it", () => {
    expect(stage.AccessLogSettings).toBeUndefined();
    expect(JSON.stringify(full.service)).not.toContain("AWS::ApiGateway::Account");
  });
});

describe("permissions", () => {
  const policies = resources(full.service, "IAM::Policy");

  test("each function has a role of its own, with no managed policy", () => {
    const roles = resources(full.service, "IAM::Role");
    const used = resources(full.service, "Lambda::Function").map(({ Role }) => Role["Fn::GetAtt"][0]);
    expect(used).toEqual(roles.map(({ id }) => id));
    expect(roles.filter((role) => role.ManagedPolicyArns)).toEqual([]);
  });

  test("no action has a wildcard", () => {
    const actions = policies.flatMap(statements).flatMap(({ Action }) => Action);
    expect(actions.filter((action) => !/^[\w-]+:\w+$/.test(action))).toEqual([]);
  });

  test("the only resources with a wildcard are the loops' secrets, SES identities and connections", () => {
    const arns = policies.flatMap(statements).flatMap(({ Resource }) => Resource);
    const wild = arns.flatMap((arn) => JSON.stringify(arn).match(/[^"]*\*[^"]*/g) ?? []);
    expect(new Set(wild)).toEqual(
      new Set([
        ":secret:loopgate/Staging/loops/*",
        ":identity/*",
        "/live/POST/@connections/*",
        "/live/DELETE/@connections/*",
      ]),
    );
  });

  test("mail goes only from mailFrom, through the configuration set, and not at all without it", () => {
    const sending = statements(resource(full.service, "IAM::Policy", "Worker")).find(
      ({ Action }) => Action === "ses:SendEmail",
    );
    expect(sending.Condition).toEqual({ StringEquals: { "ses:FromAddress": "codes@example.com" } });
    expect(JSON.stringify(sending.Resource)).toContain(":configuration-set/");
    expect(JSON.stringify(bare.service)).not.toContain("ses:SendEmail");
  });

  test("no function may reach loopback addresses", () => {
    expect(JSON.stringify(full.service)).not.toContain("LOOPBACK");
  });
});

test("sign-in is by invitation and password, and the code flow is the only way to the console's scope", () => {
  expect(resource(full.data, "Cognito::UserPool").AdminCreateUserConfig.AllowAdminCreateUserOnly).toBe(true);
  const client = resource(full.service, "Cognito::UserPoolClient");
  expect(client).toMatchObject({
    ExplicitAuthFlows: ["ALLOW_USER_PASSWORD_AUTH", "ALLOW_USER_SRP_AUTH", "ALLOW_REFRESH_TOKEN_AUTH"],
    AllowedOAuthFlows: ["code"],
    AllowedOAuthScopes: ["openid"],
    CallbackURLs: ["https://console.example.com/callback"],
    LogoutURLs: ["https://console.example.com/"],
  });
  expect(resource(full.service, "ApiGatewayV2::Authorizer").JwtConfiguration.Audience).toEqual([
    { Ref: client.id },
  ]);
  expect(resource(full.service, "Cognito::ManagedLoginBranding").ClientId).toEqual({ Ref: client.id });
});

test("every function's variables fit Lambda's 4 KB, with the longest lists", () => {
  const domains = (length) =>
    Array.from({ length: length / 20 }, (_, index) => `shop${index + 100}.example.com`);
  const lists = { ownDomains: domains(2000), ssoPeople: domains(1500), ssoAccountCreators: domains(1500) };
  const { data, service } = synth({ ...everySetting, ...lists, name: "N".repeat(24) });
  // A table's name, or at worst a queue's URL or ARN.
  const sizeOf = (value) =>
    typeof value === "string"
      ? value.length
      : (value["Fn::Join"]?.[1].reduce((sum, part) => sum + sizeOf(part), 0) ??
        (JSON.stringify(value).includes("Table") ? 80 : 140));
  for (const { id, Environment } of [data, service].flatMap((stack) =>
    resources(stack, "Lambda::Function"),
  )) {
    const sizes = Object.entries(Environment.Variables).map(
      ([name, value]) => `"${name}":"",`.length + sizeOf(value),
    );
    expect(
      sizes.reduce((sum, size) => sum + size),
      id,
    ).toBeLessThan(4096);
  }
});

test("every queue's consumer fits Lambda's rules", () => {
  const { data, service } = full;
  const exported = (name) => Object.values(data.Outputs).find(({ Export }) => Export?.Name === name).Value;
  const propertiesOf = (template, value) =>
    template.Resources[value.Ref ?? value["Fn::GetAtt"][0]].Properties;
  for (const { id, EventSourceArn, FunctionName } of resources(service, "Lambda::EventSourceMapping")) {
    const imported = EventSourceArn["Fn::ImportValue"];
    const queue = imported ? propertiesOf(data, exported(imported)) : propertiesOf(service, EventSourceArn);
    expect(queue.VisibilityTimeout, id).toBeGreaterThanOrEqual(propertiesOf(service, FunctionName).Timeout);
  }
  for (const name of ["Worker", "Sweeper"]) {
    expect(resource(service, "Lambda::Function", name).RecursiveLoop).toBe("Allow");
  }
  for (const queue of resources(data, "SQS::Queue")) expect(queue.FifoQueue).toBe(true);
  expect(JSON.stringify(full.service)).not.toContain("ReservedConcurrentExecutions");
});

describe("operations", () => {
  test("every log expires, and access logs hold no path, query, header or claim", () => {
    for (const group of resources(full.service, "Logs::LogGroup")) expect(group.RetentionInDays).toBe(30);
    for (const { AccessLogSettings } of resources(full.service, "ApiGatewayV2::Stage")) {
      expect(AccessLogSettings.Format).toContain("$context.requestId");
      expect(AccessLogSettings.Format).not.toMatch(/path|query|header|authorizer|userAgent/i);
    }
  });

  test("every alarm reaches a topic to which CloudWatch may publish", () => {
    const policy = resource(full.service, "SNS::TopicPolicy");
    expect(statements(policy)).toContainEqual(
      expect.objectContaining({ Effect: "Allow", Principal: { Service: "cloudwatch.amazonaws.com" } }),
    );
    for (const alarm of resources(full.service, "CloudWatch::Alarm")) {
      expect(alarm.AlarmActions).toEqual(policy.Topics);
    }
  });

  test("alarms of at most 10 metrics see the throttles of every function, table and global index", () => {
    const watched = resources(full.service, "CloudWatch::Alarm").flatMap(({ Metrics = [] }) => {
      const metrics = Metrics.flatMap(({ MetricStat }) => MetricStat?.Metric ?? []);
      expect(metrics.length).toBeLessThanOrEqual(10);
      return metrics;
    });
    const distinct = (name) =>
      new Set(watched.filter(({ MetricName }) => MetricName === name).map((each) => JSON.stringify(each)))
        .size;
    const tables = resources(full.data, "DynamoDB::Table");
    const indexes = tables.flatMap(({ GlobalSecondaryIndexes = [] }) => GlobalSecondaryIndexes);
    const functions = [full.data, full.service].flatMap((stack) => resources(stack, "Lambda::Function"));
    expect(distinct("Throttles")).toBe(functions.length);
    expect(distinct("ReadThrottleEvents")).toBe(tables.length + indexes.length);
    expect(distinct("WriteThrottleEvents")).toBe(tables.length + indexes.length);
  });

  test("every function that no API calls has an alarm on its errors", () => {
    const called = JSON.stringify(resources(full.service, "ApiGatewayV2::Integration"));
    const alarms = resources(full.service, "CloudWatch::Alarm");
    const watched = JSON.stringify(alarms.filter(({ MetricName }) => MetricName === "Errors"));
    for (const { id } of resources(full.service, "Lambda::Function")) expect(called + watched).toContain(id);
  });

  test("the manual explains every alarm", () => {
    const manual = readFileSync("docs/operations.md", "utf8");
    for (const { AlarmName } of resources(full.service, "CloudWatch::Alarm")) {
      expect(manual).toContain(`\`${AlarmName.replace(/^Staging-|\d+$/g, "")}\``);
    }
  });
});

test("the meter is fed by one filter on each group that counts usage, and never by its own", () => {
  const filters = resources(full.service, "Logs::SubscriptionFilter");
  expect(filters.map(({ LogGroupName }) => LogGroupName.Ref.replace(/Logs\w+$/, ""))).toEqual([
    "Exchange",
    "Runs",
    "Site",
    "Worker",
  ]);
});
