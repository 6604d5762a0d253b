import { isPair, isScalar, visit, type Document } from 'yaml';

const OLD_SCALAR = /[:-] +(yes|no|on|off|0[0-7]+)\s*($|[#,}])/im;
const STRING_FIELDS = new Set(['metadata', 'data', 'stringData', 'matchLabels', 'selector', 'env', 'args', 'command']);

/** kubectl reads YAML 1.1, where `yes` is true and `0644` is octal. Fields that can only be text stay text. */
export function readScalarsAsKubectl(document: Document, text: string): void {
  if (!OLD_SCALAR.test(text)) return;
  visit(document, {
    Scalar(key, node, path) {
      const source = node.source ?? '';
      if (key === 'key' || node.type !== 'PLAIN' || !/^(yes|no|on|off|0[0-7]+)$/i.test(source)) return;
      const isText = path.some((step) => isPair(step) && isScalar(step.key) && STRING_FIELDS.has(`${step.key.value}`));
      if (isText) node.value = source;
      else node.value = source[0] === '0' ? parseInt(source, 8) : /^(yes|on)$/i.test(source);
    },
  });
}
