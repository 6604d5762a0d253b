// Writes libs/kube/builtin.generated.ts from the kube-apiserver that KUBECONFIG names. Needs kubectl and go.
//
// Discovery gives the kinds, and OpenAPI their fields, list keys and patch strategies. OpenAPI does not say which
// empty values the server drops, so that comes from the struct tags in the same release's Go modules.
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { root } from './stamp.js';

const run = (command, ...args) =>
  JSON.parse(execFileSync(command, args, { cwd: tmpdir(), encoding: 'utf8', maxBuffer: 2 ** 28 }));
const kubectl = join(process.env.KUBEBUILDER_ASSETS ?? '', 'kubectl');
const get = (path) => run(kubectl, 'get', '--raw', path);

const release = /^v1\.(\d+\.\d+)/.exec(get('/version').gitVersion)[1];
const moduleFolder = (name) => run('go', 'mod', 'download', '-json', `k8s.io/${name}@v0.${release}`).Dir;
const modules = { api: moduleFolder('api'), apimachinery: moduleFolder('apimachinery') };

const META = 'io.k8s.apimachinery.pkg.apis.meta.v1.';
const SCALARS = {
  'io.k8s.apimachinery.pkg.util.intstr.IntOrString': [{ intOrString: true }, 0],
  'io.k8s.apimachinery.pkg.api.resource.Quantity': [{ format: 'quantity' }, '0'],
  [`${META}Time`]: [{ type: 'string', format: 'date-time' }, null],
  [`${META}MicroTime`]: [{ type: 'string', format: 'micro-time' }, null],
};
const ZEROS = { string: '', integer: 0, number: 0, boolean: false };

const definitions = {};
const goPackages = new Map();
const types = {};

/** The source of the Go package that defines an OpenAPI type, if it is in one of the modules. */
function goSource(name) {
  const [, , module, ...path] = name.split('.').slice(0, -1);
  if (!modules[module]) return '';
  const folder = join(modules[module], ...path);
  if (!goPackages.has(folder)) {
    const files = readdirSync(folder).filter((file) => /^(?!generated|zz_).*(?<!_test)\.go$/.test(file));
    goPackages.set(folder, files.map((file) => readFileSync(join(folder, file), 'utf8')).join('\n'));
  }
  return goPackages.get(folder);
}

function goFields(source, typeName) {
  const body = new RegExp(`^type ${typeName} struct \\{\\n([^]*?)^\\}`, 'm').exec(source)?.[1] ?? '';
  const fields = {};
  for (const [, goType, name, tags] of body.matchAll(/^\t(?:\w+\s+)?([^\s/]+)\s+`[^`]*?json:"([^",]*)([^"]*)"/gm)) {
    if (name === '') Object.assign(fields, goFields(source, goType.replace(/^\*|\w+\./, '')));
    else fields[name] = { isPointer: goType.startsWith('*'), omitsEmpty: /omitempty/.test(tags), tags };
  }
  return fields;
}

const targetOf = (node) => (node.$ref ?? node.allOf?.[0].$ref)?.split('/').pop();
const shortName = (name) => name.split('.').slice(-3).join('.');

function convert(node) {
  const target = targetOf(node);
  const strategies = node['x-kubernetes-patch-strategy']?.split(',') ?? [];
  const schema = {
    type: node.type,
    format: ['int32', 'byte'].includes(node.format) ? node.format : undefined,
    items: node.items && convert(node.items),
    additionalProperties: node.additionalProperties && convert(node.additionalProperties),
    listType: node['x-kubernetes-list-type'],
    listKeys: node['x-kubernetes-list-map-keys'],
    mapType: node['x-kubernetes-map-type'],
    patchMerges: strategies.includes('merge') || undefined,
    patchKey: node['x-kubernetes-patch-merge-key'],
  };
  if (target in SCALARS) return { ...schema, ...SCALARS[target][0] };
  if (target && definitions[target].properties && !target.endsWith('JSONSchemaProps')) schema.ref = addType(target);
  else if (target) schema.keepsUnknown = true;
  return schema;
}

function convertField(node, go) {
  const schema = convert(node);
  const target = targetOf(node);
  const zero = target in SCALARS ? SCALARS[target][1] : schema.ref ? {} : (ZEROS[node.type] ?? null);
  const hasZeroDefault = JSON.stringify(node.default) === JSON.stringify(zero);
  if (node.default !== undefined && (!hasZeroDefault || go?.isPointer)) schema.default = node.default;
  if (!go) return hasZeroDefault ? { ...schema, zero } : schema;
  if (go.isPointer) return go.omitsEmpty ? schema : { ...schema, zero: null };
  if (go.tags.includes('omitzero')) return schema;
  if (target) return schema.keepsUnknown ? schema : { ...schema, zero };
  // Storage does not tell an empty list or map from an absent one, whatever the tag says.
  return { ...schema, dropsEmpty: go.omitsEmpty || zero === null || undefined, zero: go.omitsEmpty ? undefined : zero };
}

function addType(fullName) {
  const name = shortName(fullName);
  if (name in types) return name;
  const definition = definitions[fullName];
  const go = goFields(goSource(fullName), fullName.split('.').pop());
  types[name] = { type: 'object', mapType: definition['x-kubernetes-map-type'], properties: {} };
  for (const [key, node] of Object.entries(definition.properties)) {
    types[name].properties[key] = convertField(node, go[key]);
  }
  return name;
}

function kindsOf(apiVersion) {
  const path = apiVersion === 'v1' ? 'api/v1' : `apis/${apiVersion}`;
  Object.assign(definitions, get(`/openapi/v3/${path}`).components.schemas);
  const { resources } = get(`/${path}`);
  const defines = (definition, kind) =>
    definition['x-kubernetes-group-version-kind']?.some(
      (type) => type.kind === kind && [type.group, type.version].filter(Boolean).join('/') === apiVersion,
    );
  return resources
    .filter(({ name }) => !name.includes('/'))
    .map(({ name, kind, singularName, namespaced, shortNames = [], categories = [], verbs }) => ({
      apiVersion,
      kind,
      plural: name,
      singular: singularName,
      namespaced,
      shortNames,
      categories,
      verbs,
      subresources: resources.filter((sub) => sub.name.startsWith(`${name}/`)).map((sub) => sub.name.split('/')[1]),
      ref: addType(Object.keys(definitions).find((key) => defines(definitions[key], kind))),
    }));
}

const groups = get('/apis').groups.filter(({ name }) => !name.includes('.') || name.endsWith('.k8s.io'));
const kinds = ['v1', ...groups.flatMap(({ versions }) => versions.map(({ groupVersion }) => groupVersion))].flatMap(
  kindsOf,
);
const lines = [
  `// Written by scripts/generate-kinds.js from Kubernetes 1.${release}. Do not edit.`,
  `export const KUBERNETES_VERSION = '1.${release}';`,
  'export const KINDS: string[] = [',
  ...kinds.map((kind) => `'${JSON.stringify(kind)}',`),
  '];',
  '/** Left as text, so that a process parses only the types that it uses. */',
  'export const TYPES: Record<string, string> = {',
  ...Object.keys(types)
    .sort()
    .map((name) => `'${name}': '${JSON.stringify(types[name])}',`),
  '};',
];
writeFileSync(join(root, 'libs/kube/builtin.generated.ts'), `${lines.join('\n')}\n`);
