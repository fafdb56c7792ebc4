import { filledText, mapping } from "../../../formats/fields.ts";
import { listNotifications, retryNotification } from "../../../jobs/notify/outbox.ts";
import type { Api, Backend } from "../api.ts";
import { identified, listOf, notification, pageNumber, pageSize } from "../shapes.ts";
import { showNotification } from "../views.ts";

export function notificationRoutes(api: Api, { store }: Backend): void {
  api.get(
    "/notifications",
    {
      config: { role: "viewer" },
      schema: {
        summary: "List notifications and commit statuses, newest first",
        querystring: mapping({
          job: filledText.optional(),
          run: filledText.optional(),
          destination: filledText.optional(),
          status: notification.shape.status.optional(),
          limit: pageSize,
          page: pageNumber,
        }),
        response: { 200: listOf(notification) },
      },
    },
    async ({ principal, query }) => {
      const { items, next } = await listNotifications(store.sql, principal, query);
      return { items: items.map(showNotification), next };
    },
  );

  api.post(
    "/notifications/:id/retry",
    {
      config: { role: "operator" },
      schema: {
        summary: "Try a notification that has not been delivered again, now",
        params: identified,
        response: { 200: notification },
      },
    },
    async ({ principal, params }) =>
      showNotification(
        await store.write((transaction) => retryNotification(transaction, params.id, principal)),
      ),
  );
}
