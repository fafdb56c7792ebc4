export interface Closable {
  /** Lets go of connections and timers, so that the process can exit. Work that runs elsewhere goes on. */
  close?(): Promise<void>;
}
