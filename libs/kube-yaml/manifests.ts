import { parseAllDocuments } from 'yaml';
import { withContinuationsIndented } from './continuations.js';
import { readScalarsAsKubectl } from './scalars.js';

/** The documents of a YAML or JSON file, as kubectl reads them. Throws the parser's first error. */
export function parseManifests(text: string): unknown[] {
  const documents = parseAllDocuments(withContinuationsIndented(text), { merge: true, uniqueKeys: false });
  return documents.map((document): unknown => {
    if (document.errors[0]) throw document.errors[0];
    readScalarsAsKubectl(document, text);
    return document.toJS();
  });
}
