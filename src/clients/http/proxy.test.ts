import { expect, test } from "vitest";
import { proxyFromEnvironment } from "./proxy.ts";

test.for([
  ["https://api.example.com", "", true],
  ["https://api.example.com", "other, .EXAMPLE.com", false],
  ["https://api.example.com", "ample.com", true],
  ["https://api.example.com:6443", "api.example.com:443", true],
  ["https://api.example.com", "api.example.com:443", false],
  ["https://10.96.0.1", "10.96.0.0/12", false],
  ["https://10.112.0.1", "10.96.0.0/12,fd00::/8,10.0.0.0/99", true],
  ["https://[fd00::1]", "fd00::/8", false],
  ["https://127.0.0.1:6443", "", false],
  ["https://api.example.com", "*", false],
])("%s with NO_PROXY=%s uses the proxy: %s", ([url, exceptions, used]) => {
  const proxy = proxyFromEnvironment(new URL(url), { https_proxy: "proxy:3128", NO_PROXY: exceptions });
  expect(proxy).toBe(used ? "http://proxy:3128" : undefined);
});
