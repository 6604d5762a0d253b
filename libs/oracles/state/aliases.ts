import { hasGeneratedName } from '#cluster';
import type { KubeObject } from '#kube';
import { hashText, signatureOf } from '#trial';

const WORD = /[A-Za-z0-9]+/g;

/** Replaces whole words, or runs of them, wherever they appear in a string. */
class Replacer {
  private readonly replacements = new Map<string, string>();
  private lengths: number[] = [];

  add(from: string, to: string): void {
    this.replacements.set(from, to);
    if (!this.lengths.includes(from.length)) this.lengths = [...this.lengths, from.length].sort((a, b) => b - a);
  }

  apply(text: string): string {
    if (text.length < (this.lengths.at(-1) ?? Infinity)) return text;
    let result = '';
    let copied = 0;
    for (const { index } of text.matchAll(WORD)) {
      if (index < copied) continue;
      for (const length of this.lengths) {
        const to = this.replacements.get(text.slice(index, index + length));
        if (to === undefined || /[A-Za-z0-9]/.test(text[index + length] ?? '')) continue;
        result += text.slice(copied, index) + to;
        copied = index + length;
        break;
      }
    }
    return result + text.slice(copied);
  }
}

/** Stable stand-ins for what the server picks at random: generated names, UIDs and cluster IPs. */
export class Aliases {
  private readonly hiding = new Replacer();
  private readonly showing = new Replacer();
  private readonly masking = new Replacer();

  constructor(objects: readonly KubeObject[]) {
    const generated = objects.filter(hasGeneratedName);
    const prefixes = new Replacer();
    for (const { metadata } of generated) prefixes.add(metadata.name, metadata.generateName!);
    for (const { metadata } of generated) if (metadata.uid) prefixes.add(metadata.uid, 'uid');

    const taken = new Map<string, number>();
    for (const object of generated.toSorted(byAge)) {
      const signature = prefixes.apply(signatureOf(object));
      const twin = taken.get(signature) ?? 0;
      taken.set(signature, twin + 1);
      this.masking.add(object.metadata.name, `${object.metadata.generateName}*`);
      this.add(object.metadata.name, `${prefixes.apply(object.metadata.generateName!)}${tag(signature, twin)}`);
    }
    for (const object of objects) {
      const { namespace, name, uid } = object.metadata;
      const label = `${object.kind}/${namespace}/${this.hide(name)}`;
      if (uid) this.add(uid, `uid${tag(label, 0)}`);
      const ip: unknown = object.kind === 'Service' ? object['spec']?.clusterIP : undefined;
      if (typeof ip === 'string' && /^\d/.test(ip)) this.add(ip, `ip${tag(label, 0)}`);
    }
  }

  hide(text: string): string {
    return this.hiding.apply(text);
  }

  show(text: string): string {
    return this.showing.apply(text);
  }

  /** `web-*-0` for `web-x7k2p-0`. */
  mask(text: string): string {
    return this.masking.apply(text);
  }

  private add(real: string, alias: string): void {
    this.hiding.add(real, alias);
    this.showing.add(alias, real);
  }
}

export const NO_ALIASES = new Aliases([]);

function byAge(a: KubeObject, b: KubeObject): number {
  return Number(a.metadata.resourceVersion) - Number(b.metadata.resourceVersion);
}

function tag(text: string, twin: number): string {
  return hashText(text, twin).toString(36).padStart(7, '0');
}
