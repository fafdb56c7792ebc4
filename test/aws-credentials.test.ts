// The SDK is bundled, and loads each source of credentials only when it needs it.
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { ebbtide } from "./support/cli.ts";

const EXPIRY = "2099-01-01T00:00:00Z";
const OF_POD = { AccessKeyId: "OFPOD", SecretAccessKey: "dummy", Token: "dummy", Expiration: EXPIRY };
const OF_ROLE = `<AssumeRoleWithWebIdentityResponse><AssumeRoleWithWebIdentityResult><Credentials><AccessKeyId>OFROLE</AccessKeyId><SecretAccessKey>dummy</SecretAccessKey><SessionToken>dummy</SessionToken><Expiration>${EXPIRY}</Expiration></Credentials></AssumeRoleWithWebIdentityResult></AssumeRoleWithWebIdentityResponse>`;

test.concurrent.for([
  [
    "a service account's role",
    "OFROLE",
    () => ({ AWS_WEB_IDENTITY_TOKEN_FILE: "token", AWS_ROLE_ARN: "arn:aws:iam::123456789012:role/test" }),
  ],
  ["a Pod's identity", "OFPOD", (url) => ({ AWS_CONTAINER_CREDENTIALS_FULL_URI: `${url}/credentials` })],
  ["a credentials file", "OFFILE", () => ({ AWS_SHARED_CREDENTIALS_FILE: "credentials" })],
])("the built command signs with %s", async ([, key, envOf], { onTestFinished }) => {
  const keys = new Set();
  const aws = createServer(async (request, response) => {
    if (request.url === "/credentials") return response.end(JSON.stringify(OF_POD));
    if ((await text(request)).includes("AssumeRoleWithWebIdentity")) return response.end(OF_ROLE);
    keys.add(/Credential=(\w+)/.exec(request.headers.authorization)?.[1]);
    response.writeHead(403).end();
  });
  await once(aws.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => aws.close().closeAllConnections());
  const url = `http://127.0.0.1:${aws.address().port}`;
  await ebbtide(["doctor"], {
    files: {
      "ebbtide.yaml": { providers: { aws: { region: "eu-west-1", endpoint: url, clusterName: "blue" } } },
      token: "dummy",
      credentials: "[default]\naws_access_key_id=OFFILE\naws_secret_access_key=dummy\n",
    },
    env: { AWS_EC2_METADATA_DISABLED: "true", AWS_ENDPOINT_URL: url, ...envOf(url) },
  });
  expect([...keys]).toEqual([key]);
});
