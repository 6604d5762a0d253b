import type { ObjectType } from '../kube/object.js';
import { Page } from './page.js';

interface Listed {
  name: string;
  versions: string[];
  kinds: ObjectType[];
  description?: string;
  path?: string;
  error?: string;
}

export function formatReconcilers(reconcilers: Listed[]): string {
  const page = new Page();
  for (const { name, versions, kinds, description, path, error } of reconcilers) {
    page.line(name);
    if (description) page.field('about', description);
    if (path) page.field('file', path);
    if (error) page.field('error', ...error.split('\n'));
    if (versions.length > 0) page.field('versions', versions.join(', '));
    if (kinds.length > 0) page.field('watches', kinds.map(({ kind }) => kind).join(', '));
    page.line();
  }
  page.line('Give one as --reconciler NAME@VERSION. Without a version, the last is used.');
  return page.toString();
}
