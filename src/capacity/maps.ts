export { groupBy, remember } from "../formats/maps.ts";
