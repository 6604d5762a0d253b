import { definition, object } from '../../cluster/objects.js';
import { define } from './custom-kinds.stories.js';
import type { Story } from './twin.js';

const rules = (...all: object[]) => ({ 'x-kubernetes-validations': all });
const text = { type: 'string', maxLength: 40 };
const integer = { type: 'integer' };
const record = (properties: object, others = {}) => ({ type: 'object', properties, ...others });
const custom = (kind: string) => (name: string, spec: object) => object('example.com/v1', kind, name, { spec });

export const validations: Record<string, Story> = {
  "a CRD's rules see typed values, and refuse with their own reasons, paths and messages": async (twin) => {
    const fields = {
      min: integer,
      max: integer,
      ratio: { type: 'number', ...rules({ rule: 'self + 0.5 < 2.0' }) },
      'max-age': { ...text, format: 'duration' },
      namespace: text,
      since: {
        ...text,
        format: 'date-time',
        ...rules({ rule: 'self.getFullYear() > 2000', reason: 'FieldValueForbidden' }),
      },
      port: { 'x-kubernetes-int-or-string': true, ...rules({ rule: "type(self) == int ? self > 0 : self != 'none'" }) },
      note: { ...text, nullable: true },
      memory: {
        type: 'object',
        maxProperties: 5,
        additionalProperties: { ...text, ...rules({ rule: 'isQuantity(self)', message: 'must be a quantity' }) },
      },
    };
    const checks = rules(
      {
        rule: 'self.min <= self.max',
        messageExpression: "'%d is above %d'.format([self.min, self.max])",
        fieldPath: '.min',
      },
      {
        rule: "!has(self.max__dash__age) || self.max__dash__age < duration('1h')",
        messageExpression: "''",
        message: 'too old',
      },
      { rule: '!has(self.__namespace__) || has(self.note)', reason: 'FieldValueRequired', fieldPath: '.note' },
    );
    await define(twin, definition('Kiln', { spec: record(fields, checks) }));
    for (const [index, spec] of [
      { ratio: 1, 'max-age': '5m', since: '2025-01-01T00:00:00Z', port: 'http', memory: { a: '1Gi' } },
      { min: 3 },
      { max: undefined },
      { ratio: 2, port: 0 },
      { 'max-age': '2h', memory: { a: 'much' } },
      { namespace: 'a', note: null },
      { since: '1999-01-01T00:00:00Z' },
      { min: 'one', ratio: 2 },
    ].entries()) {
      await twin.create(custom('Kiln')(`k${index}`, { min: 1, max: 2, ...spec }));
    }
  },

  'a rule with oldSelf judges changes, of keyed items too, and sets are equal in any order': async (twin) => {
    const immutable = rules({ rule: 'self == oldSelf', message: 'is immutable' });
    const fields = {
      class: { ...text, ...immutable },
      zones: { type: 'array', maxItems: 5, items: text, 'x-kubernetes-list-type': 'set', ...immutable },
      step: {
        ...integer,
        ...rules({ rule: 'self == oldSelf.orValue(0) + 1 || oldSelf == optional.of(self)', optionalOldSelf: true }),
      },
      disks: {
        type: 'array',
        maxItems: 5,
        'x-kubernetes-list-type': 'map',
        'x-kubernetes-list-map-keys': ['name'],
        items: record(
          { name: text, size: { ...integer, ...rules({ rule: 'self >= oldSelf' }) } },
          { required: ['name'] },
        ),
      },
    };
    const status = record({ phase: { ...text, ...rules({ rule: "oldSelf != 'Done' || self == 'Done'" }) } });
    await define(twin, definition('Forge', { spec: record(fields), status }));
    await twin.create(custom('Forge')('a', { step: 2 }));
    const forge = await twin.create(
      custom('Forge')('a', { step: 1, zones: ['a', 'b'], disks: [{ name: 'a', size: 5 }] }),
    );
    for (const spec of [
      { class: 'fast' },
      { class: 'slow' },
      { zones: ['b', 'a'], step: 2 },
      { zones: ['a'], step: 4 },
      {
        disks: [
          { name: 'b', size: 1 },
          { name: 'a', size: 6 },
        ],
      },
      { disks: [{ name: 'a', size: 2 }] },
    ]) {
      await twin.patch(forge, { spec });
    }
    for (const phase of ['Done', 'Running'])
      await twin.patch(forge, { status: { phase } }, 'merge', { subresource: 'status' });
  },

  'a rule that came later lets an unchanged value stay': async (twin) => {
    const crd = (checks: object) =>
      definition('Mill', { spec: record({ speed: { ...integer, ...checks }, load: { ...integer, ...checks } }) });
    await define(twin, crd({}));
    const mill = await twin.create(custom('Mill')('a', { speed: 50, load: 1 }));
    const stricter = crd(rules({ rule: 'self < 10' }));
    await twin.unchecked('PATCH', twin.pathOf(stricter, stricter.metadata.name), { spec: stricter['spec'] });
    await twin.untilRefused(custom('Mill')('b', { speed: 50 }));
    await twin.patch(mill, { spec: { load: 2 } });
    await twin.patch(mill, { spec: { load: 20 } });
  },

  'a CRD may bound the name, and have a rule at its root': async (twin) => {
    const metadata = record({ name: { type: 'string', maxLength: 5 } });
    const openAPIV3Schema = record(
      { metadata, spec: record({ size: integer }) },
      rules({ rule: "self.metadata.name != 'no'" }),
    );
    await define(twin, definition('Lathe', {}, { schema: { openAPIV3Schema } }));
    for (const name of ['short', 'too-long', 'no']) await twin.create(custom('Lathe')(name, {}));
  },

  'an object that is written in another version gets the defaults of the stored one': async (twin) => {
    const spec = (colour: object) => ({ spec: record({ size: integer, colour: { ...text, ...colour } }) });
    const crd = definition('Loom', spec({ default: 'red' }));
    crd['spec'].versions.push(definition('Loom', spec({}), { name: 'v1beta1', storage: false })['spec'].versions[0]);
    await define(twin, crd);
    twin.comparesOwners = false;
    const loom = custom('Loom')('a', { size: 1 });
    await twin.create({ ...loom, apiVersion: 'example.com/v1beta1' });
    await twin.get(loom);
  },
};
