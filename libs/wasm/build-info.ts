/** Goes up when a host can no longer run what an earlier `relist build` made. */
export const BUILD_FORMAT = 1;

/** What `relist build` records in a module's custom section `relist`. */
export interface BuildInfo {
  format: number;
  /** The import path of the main package. */
  package: string;
  goVersion: string;
  /** The hooks that it has. One for a library that the operator does not use is in neither list. */
  hooks: string[];
  missingHooks: MissingHook[];
  /** The packages that a stand-in replaced. */
  standIns: string[];
  ownCode: OwnCode;
}

export interface MissingHook {
  hook: string;
  /** Why it does not match this version of its library. */
  reason: string;
  /** What is lost, as the end of "Without it, …". */
  without: string;
}

export interface OwnCode {
  /** The folder of each of the operator's modules, by module path, relative to where it was built. */
  modules: Record<string, string>;
  generatedFiles: string[];
}
