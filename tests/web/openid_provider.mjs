// Runs oidc-provider on a free loopback port, with open registration and its built-in login form.
// Its arguments are the folder that holds node_modules, and the scopes to offer.
import { generateKeyPairSync } from "node:crypto";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";

const [folder, ...scopes] = process.argv.slice(2);
const entry = createRequire(`${folder}/`).resolve("oidc-provider");
const { default: Provider } = await import(pathToFileURL(entry));

const server = createServer();
await new Promise((listening) => server.listen(0, "127.0.0.1", listening));
const issuer = `http://127.0.0.1:${server.address().port}`;
const key = generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ format: "jwk" });
const provider = new Provider(issuer, {
  jwks: { keys: [key] },
  scopes: ["openid", "offline_access", ...scopes],
  features: {
    registration: { enabled: true },
    resourceIndicators: {
      getResourceServerInfo: (_, resource) => ({ audience: resource, scope: scopes.join(" "), accessTokenFormat: "jwt" }),
    },
  },
});
server.on("request", provider.callback());
console.log(`listening at ${issuer}`);
