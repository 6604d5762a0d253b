import { isMap } from '#kube';
import { InputError } from '#limits';
import type { FileReader } from './file-reader.js';
import { printable } from './printable.js';
import type { Tally } from './tally.js';

export const EXPECTED =
  'Expected a Kubernetes audit log, a watch stream (kubectl get --watch --output-watch-events -o json), ' +
  'a snapshot (kubectl get -o yaml) or manifests.';

/** A file with nothing usable in it. Among the files of a folder or an archive, that is only worth a warning. */
export class UnusableFile extends InputError {
  readonly finding: string;

  constructor(
    file: string,
    description: string,
    readonly tally?: Tally,
  ) {
    super(`${printable(file)} ${description}. ${EXPECTED}`);
    this.finding = `${printable(file)} ${description}`;
  }
}

/** The examples in such a file were never applied, and nothing in them says so. */
export function isDocumentation(path: string): boolean {
  return /\.(md|mdx|markdown|rst|adoc|html?)$|(^|\/)README$/i.test(path);
}

export function documentation(path: string): UnusableFile {
  return new UnusableFile(path, 'is documentation, whose examples are read only if it is given alone');
}

const LOOKALIKES: [RegExp, string][] = [
  [/^\s*$/, 'is empty'],
  // eslint-disable-next-line no-control-regex -- these characters are what tells binary data from text
  [/[\0-\x08\ufffd][^]*[\0-\x08\ufffd]/, 'seems to be binary data'],
  [/^\s*(NAMESPACE +)?LAST SEEN +TYPE/, eventsAdvice()],
  [/^\s*(EVENT +)?(NAMESPACE +)?NAME {2,}[A-Z]/, 'seems to be a table from kubectl get. Add -o yaml or -o json'],
  [/^Name: {2,}\S/, 'seems to come from kubectl describe. Use kubectl get -o yaml'],
  [/ AUDIT: id="/, 'seems to be an audit log in the legacy format, which has no bodies. Use --audit-log-format=json'],
  [/^[IWEF]\d{4} \d\d:\d\d/m, "seems to be a component's own log, which holds no objects"],
  [
    /^[^\n]*(protoPayload\.methodName|objectRef\.name)"?,/,
    'seems to be a CSV export of chosen columns. Export whole records, as JSON',
  ],
  [/\p{Cc}\[[\d;]+m/u, "has a terminal's colour codes in it. Save it without colour, as with jq -M"],
  [/^\s*<[!?a-z]/i, 'seems to be HTML or XML'],
];

const OTHER_KINDS = new Map<unknown, string>([
  ['Config', 'seems to be a kubeconfig. To record that cluster, use relist record'],
  ['Status', 'holds only an error from the API server'],
  ['Policy', 'seems to be an audit policy. Give the log that kube-apiserver writes under it'],
  ['Kustomization', 'seems to be a kustomization. Give the output of kubectl kustomize'],
  ['AdmissionReview', 'holds admission requests, which do not say what was stored'],
]);

function eventsAdvice(): string {
  return (
    'holds only core Kubernetes Events (kubectl get events), which carry no object state. ' +
    'Record the objects themselves, with relist record --kinds KIND,... or an audit policy'
  );
}

/** What a file without records seems to be, from its start and from what reading it met. */
export function describeUnusable(sample: string, { tally, stranger, firstDamage }: FileReader): string {
  if (tally.skipped['event-or-lease']) return eventsAdvice();
  const lookalike = LOOKALIKES.find(([pattern]) => pattern.test(sample.slice(0, 2000)));
  if (lookalike) return lookalike[1];
  if (isMap(stranger)) {
    const known = OTHER_KINDS.get(stranger.kind);
    if (known) return known;
    if (Object.keys(stranger).some((key) => /\.(objectRef\.|methodName$)/.test(key)))
      return 'holds audit events that were flattened into dotted keys. Export the original message of each record';
    const keys = Object.keys(stranger).slice(0, 5);
    return `holds data of no known format, with ${keys.length > 0 ? `the keys ${printable(keys.join(', ').slice(0, 100))}` : 'no keys'}`;
  }
  if (firstDamage?.endsWith('it is not JSON')) return 'seems to be plain text, neither JSON nor YAML';
  return firstDamage ? `has no usable record; ${firstDamage}` : 'holds no records';
}
