import type { APIGatewayProxyEventV2 } from "aws-lambda";
import { setting } from "../../aws/environment.ts";
import { noSuchRoute, serve } from "../../http/serve.ts";
import { requireKind, requireListed } from "../../rules/delivery.ts";
import { signingKeyPair } from "../../rules/request-signing.ts";
import { loadLiveLoop } from "../../store/loops.ts";
import { allRootKeys } from "../../store/root-secret.ts";
import { cacheable, fileResponse } from "./files.ts";
import { openApiDocument } from "./openapi.ts";
import { consoleConfig, consolePage, framePage } from "./pages.ts";

const isConsole = (event: APIGatewayProxyEventV2): boolean =>
  event.requestContext.apiId === setting("CONSOLE_API_ID");

export const handler = serve<"site">(
  {
    async describeEmbed(request) {
      const { id, published } = await loadLiveLoop(request.param("publicId"));
      const { name, identity, delivery } = published;
      request.consumer = { loopId: id };
      if (request.origin !== undefined) requireListed(delivery, request.origin);
      requireKind(delivery, "embed");
      return { name, scheme: identity.kind };
    },

    async embedFrame(request) {
      const loop = await loadLiveLoop(request.param("publicId"));
      requireKind(loop.published.delivery, "embed");
      return framePage(loop);
    },

    embedLoader: (request) => fileResponse(request, "public", "embed.js"),
    publicAsset: (request) => fileResponse(request, "public", request.param("file")),
    consoleAsset: (request) => fileResponse(request, "console", request.param("file")),

    async jwks(request) {
      const keys = (await allRootKeys()).map((root) => signingKeyPair(root).publicJwk);
      return cacheable(request, "application/json", JSON.stringify({ keys }));
    },

    openApi: async (request) => cacheable(request, "application/json", openApiDocument()),
    consoleConfig: async () => consoleConfig(),
  },
  {
    isConsole,
    async fallback(event) {
      const isView =
        event.requestContext.http.method === "GET" && !/^\/(console|api|assets)\//.test(event.rawPath);
      if (!isConsole(event) || !isView) throw noSuchRoute();
      return consolePage();
    },
  },
);
