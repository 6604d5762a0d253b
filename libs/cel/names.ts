const PREFIX = 'k8s__';

/** The name of a function or variable that only translated expressions use. */
export function internal(name: string): string {
  return PREFIX + name.replace('.', '__');
}

/** For messages, which should name a function as the user did. */
export function withoutPrefix(text: string): string {
  return text.replace(new RegExp(`${PREFIX}(\\w+)`, 'g'), (_, name: string) => name.replace('__', '.'));
}
