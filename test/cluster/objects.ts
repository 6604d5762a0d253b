import type { Draft } from '#cluster';
import type { KubeObject, OwnerReference } from '#kube';

type Fields = Record<string, unknown>;

const builder =
  (apiVersion: string, kind: string) =>
  (name: string, fields: Fields = {}, metadata: Fields = {}): Draft => ({
    apiVersion,
    kind,
    metadata: { name, namespace: 'shop', ...metadata },
    ...fields,
  });

export const object = (apiVersion: string, kind: string, name: string, fields?: Fields, metadata?: Fields): Draft =>
  builder(apiVersion, kind)(name, fields, metadata);

export const configMap = builder('v1', 'ConfigMap');
export const secret = builder('v1', 'Secret');
export const widget = builder('example.com/v1', 'Widget');

export const namespace = (name: string): Draft => ({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } });

export const service = (name: string, spec: Fields = {}, metadata?: Fields): Draft =>
  object('v1', 'Service', name, { spec: { ports: [{ port: 80 }], ...spec } }, metadata);

export const podSpec = (container: Fields = {}, spec: Fields = {}): Fields => ({
  containers: [{ name: 'app', image: 'app:1', ...container }],
  ...spec,
});

export const pod = (name: string, container?: Fields, spec?: Fields): Draft =>
  object('v1', 'Pod', name, { spec: podSpec(container, spec) });

export const workload = (kind: string, name: string, spec: Fields = {}, pods: Fields = podSpec()): Draft =>
  object('apps/v1', kind, name, {
    spec: {
      selector: { matchLabels: { app: name } },
      template: { metadata: { labels: { app: name } }, spec: pods },
      ...spec,
    },
  });

export const deployment = (name: string, spec?: Fields, pods?: Fields): Draft =>
  workload('Deployment', name, spec, pods);

export const ownerOf = ({ apiVersion, kind, metadata }: KubeObject, extra: Fields = {}): OwnerReference => ({
  apiVersion,
  kind,
  name: metadata.name,
  uid: metadata.uid!,
  ...extra,
});

/** The CRD of a kind in example.com, with a status subresource unless `version` says otherwise. */
export const definition = (kind: string, properties: Fields, version: Fields = {}, scope = 'Namespaced'): Draft => ({
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: `${kind.toLowerCase()}s.example.com` },
  spec: {
    group: 'example.com',
    scope,
    names: { kind, plural: `${kind.toLowerCase()}s` },
    versions: [
      {
        name: 'v1',
        served: true,
        storage: true,
        subresources: { status: {} },
        schema: { openAPIV3Schema: { type: 'object', properties } },
        ...version,
      },
    ],
  },
});

const text = { type: 'string' };

export const widgetDefinition = definition('Widget', {
  spec: {
    type: 'object',
    required: ['size'],
    properties: {
      size: { type: 'integer', minimum: 1, maximum: 10 },
      colour: { ...text, enum: ['red', 'blue'], default: 'red' },
      code: { ...text, pattern: '^[a-z]+$', minLength: 2, maxLength: 5 },
      note: { ...text, nullable: true },
      port: { 'x-kubernetes-int-or-string': true, anyOf: [{ type: 'integer' }, text] },
      ratio: { type: 'number' },
      tags: { type: 'array', maxItems: 3, items: text, 'x-kubernetes-list-type': 'set' },
      args: { type: 'array', items: text },
      env: { type: 'object', additionalProperties: text },
      tuning: { type: 'object', default: {}, properties: { level: { type: 'integer', default: 3 }, mode: text } },
      extra: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true },
      embedded: { type: 'object', 'x-kubernetes-embedded-resource': true, properties: { spec: { type: 'object' } } },
      parts: {
        type: 'array',
        'x-kubernetes-list-type': 'map',
        'x-kubernetes-list-map-keys': ['name'],
        items: {
          type: 'object',
          required: ['name'],
          properties: { name: text, count: { type: 'integer', default: 1 }, maker: text },
        },
      },
    },
  },
  status: {
    type: 'object',
    properties: {
      phase: text,
      conditions: {
        type: 'array',
        'x-kubernetes-list-type': 'map',
        'x-kubernetes-list-map-keys': ['type'],
        items: {
          type: 'object',
          required: ['type', 'status', 'reason', 'lastTransitionTime'],
          properties: {
            type: text,
            status: { ...text, enum: ['True', 'False', 'Unknown'] },
            reason: { ...text, minLength: 1, pattern: '^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$' },
            lastTransitionTime: { ...text, format: 'date-time' },
          },
        },
      },
    },
  },
});
