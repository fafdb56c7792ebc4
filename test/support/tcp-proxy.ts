import { readKubeconfig } from "./cluster.ts";
import { relay } from "./relay.ts";

/** Stands between Ebbtide and the API server. `through` is the options for a job that is to use it. */
export async function tcpProxy(context) {
  const { config, cluster } = readKubeconfig();
  const proxy = await relay(context, cluster.server);
  cluster.server = proxy.url;
  return { ...proxy, through: { files: { kubeconfig: config }, environment: { kubeconfig: "kubeconfig" } } };
}
