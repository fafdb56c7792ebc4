import { accessFields, checkAccess } from "../../clients/http/access.ts";
import { filledText, mapping } from "../../formats/fields.ts";

export const CONNECTION_SCHEMAS = {
  prometheus: mapping(accessFields).superRefine(checkAccess),
  pushgateway: mapping({ ...accessFields, job: filledText.default("ebbtide") }).superRefine(checkAccess),
};
