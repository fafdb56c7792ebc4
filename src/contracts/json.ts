/** Plain data that survives `JSON.stringify` and a restart. */
export type Json =
  null | boolean | number | string | readonly Json[] | { readonly [key: string]: Json | undefined };
