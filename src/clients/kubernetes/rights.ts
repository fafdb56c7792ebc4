import type { V1SelfSubjectAccessReview } from "@kubernetes/client-node";
import type { KubernetesClient } from "./client.ts";

export interface Right {
  verb: string;
  /** Such as `pods` or `pods/log`. */
  resource: string;
  group?: string;
  namespace?: string;
  name?: string;
}

export async function isAllowed(client: KubernetesClient, right: Right): Promise<boolean> {
  const [resource, subresource] = right.resource.split("/");
  const body = { spec: { resourceAttributes: { ...right, resource, subresource } } };
  const review = await client.request<V1SelfSubjectAccessReview>(
    "POST",
    "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews",
    { body },
  );
  return review.status?.allowed === true;
}
