import { BlockList, isIP } from "node:net";

export function isLoopback({ hostname }: URL): boolean {
  return /^(localhost|127(\.\d+){3}|\[::1\])$/.test(hostname);
}

/** The proxy that kubectl would use. Unlike Node's libraries, it reads address ranges in NO_PROXY. */
export function proxyFromEnvironment(target: URL, env: NodeJS.ProcessEnv = process.env): string | undefined {
  const read = (name: string): string => env[name] || env[name.toLowerCase()] || "";
  const proxy = read(target.protocol === "https:" ? "HTTPS_PROXY" : "HTTP_PROXY");
  const exceptions = read("NO_PROXY")
    .toLowerCase()
    .split(/[\s,]+/)
    .filter(Boolean);
  if (!proxy || isLoopback(target) || exceptions.some((exception) => covers(exception, target)))
    return undefined;
  return proxy.includes("://") ? proxy : `http://${proxy}`;
}

function covers(exception: string, target: URL): boolean {
  const host = target.hostname.replaceAll(/^\[|\]$/g, "");
  const [network = "", bits] = exception.split("/");
  if (bits !== undefined) {
    const family = isIP(host) === 6 ? "ipv6" : "ipv4";
    if (!isIP(host) || isIP(network) !== isIP(host) || !(Number(bits) <= (family === "ipv6" ? 128 : 32)))
      return false;
    const range = new BlockList();
    range.addSubnet(network, Number(bits), family);
    return range.check(host, family);
  }
  const domain = exception.replace(/^\*?\./, "");
  const port = target.port || (target.protocol === "https:" ? "443" : "80");
  return (
    exception === "*" ||
    [host, `${target.hostname}:${port}`].some((name) => name === domain || name.endsWith(`.${domain}`))
  );
}
