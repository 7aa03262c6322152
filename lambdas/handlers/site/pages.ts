import { setting } from "../../aws/environment.ts";
import type { ResponseBody } from "../../http/response-bodies.ts";
import type { HttpResponse } from "../../http/responses.ts";
import { type LiveLoop, publicIdOf } from "../../rules/loop.ts";
import { escapeHtml } from "../../rules/text.ts";
import { fileText } from "./files.ts";

function page(
  body: string,
  { connects = [], ancestors = [] }: { connects?: string[]; ancestors?: string[] },
): HttpResponse {
  // 'self' never covers the socket, which has a host of its own.
  const origins = [...connects, setting("SOCKET_URL")].map((url) => new URL(url).origin);
  const policy = [
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self' data:",
    ["connect-src 'self'", ...new Set(origins)].join(" "),
    "base-uri 'none'",
    "form-action 'none'",
    `frame-ancestors ${ancestors.join(" ") || "'none'"}`,
  ];
  const headers = {
    "content-type": "text/html; charset=utf-8",
    "content-security-policy": policy.join("; "),
    "cache-control": "no-store",
    "x-content-type-options": "nosniff",
    "referrer-policy": "strict-origin",
    "strict-transport-security": "max-age=31536000",
  };
  return { statusCode: 200, headers, body };
}

/** A page carries its script's settings, which saves the script a request. */
function htmlOf(name: string, config: object): string {
  return fileText("pages", name).replace("{{config}}", () => escapeHtml(JSON.stringify(config)));
}

/** Never cached, so a site that is taken off the list loses the frame at its next load. */
export function framePage({ id, published: { name, identity, delivery } }: LiveLoop): HttpResponse {
  const config = { loop: publicIdOf(id), name, scheme: identity.kind, origins: delivery.origins };
  return page(htmlOf("frame.html", config), { ancestors: delivery.origins });
}

export function consoleConfig(): ResponseBody<"consoleConfig"> {
  const client_id = setting("LOGIN_CLIENT_ID");
  const logout = new URLSearchParams({ client_id, logout_uri: `${setting("CONSOLE_URL")}/` });
  return {
    public_url: setting("PUBLIC_URL"),
    console_url: setting("CONSOLE_URL"),
    issuer: setting("LOGIN_ISSUER"),
    client_id,
    scope: setting("LOGIN_SCOPE"),
    identity_provider: setting("LOGIN_PROVIDER") || null,
    logout_url: `${setting("LOGIN_URL")}/logout?${logout}`,
  };
}

export function consolePage(): HttpResponse {
  const connects = [setting("LOGIN_ISSUER"), setting("LOGIN_URL")];
  return page(htmlOf("console.html", consoleConfig()), { connects });
}
