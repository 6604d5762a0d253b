import { setTimeout as sleep } from 'node:timers/promises';
import { startRealCluster, type RealCluster } from '#real-cluster';
import { EXPRESSIONS, outcomeOf, service } from '../cel/expressions.js';

const ADMISSION = '/apis/admissionregistration.k8s.io/v1';
let real: RealCluster;
const refused = new Set<string>();

const labelOf = (expression: string) => `e${EXPRESSIONS.findIndex(([text]) => text === expression)}`;

/** A policy that judges only the Services with its name as their label. */
async function addPolicy(name: string, expression: string) {
  const resourceRules = [{ apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE'], resources: ['services'] }];
  const policy = await real.request('POST', `${ADMISSION}/validatingadmissionpolicies`, {
    metadata: { name },
    spec: {
      matchConstraints: { resourceRules, objectSelector: { matchLabels: { policy: name } } },
      validations: [{ expression, message: 'the expression is false' }],
    },
  });
  if (policy.status === 422) return void refused.add(name);
  const binding = await real.request('POST', `${ADMISSION}/validatingadmissionpolicybindings`, {
    metadata: { name },
    spec: { policyName: name, validationActions: ['Deny'] },
  });
  expect([policy.status, binding.status]).toEqual([201, 201]);
}

async function realOutcomeOf(name: string) {
  if (refused.has(name)) return 'refused';
  const labelled = { ...service, metadata: { ...service.metadata, labels: { policy: name } } };
  const { status, body } = await real.request('POST', '/api/v1/namespaces/default/services?dryRun=All', labelled);
  if (status === 201) return 'true';
  const { message } = body as { message: string };
  if (message.endsWith('denied request: the expression is false')) return 'false';
  return message.includes('resulted in error') ? 'error' : message;
}

beforeAll(async () => {
  real = await startRealCluster();
  for (const [expression] of EXPRESSIONS) await addPolicy(labelOf(expression), expression);
  // Policies take effect a moment later, in order.
  await addPolicy('last', 'false');
  while ((await realOutcomeOf('last')) === 'true') await sleep(100);
}, 180_000);

afterAll(() => real?.stop());

test.each(EXPRESSIONS)('%s is %s to both', async (expression, outcome) => {
  expect({ real: await realOutcomeOf(labelOf(expression)), ours: outcomeOf(expression) }).toEqual({
    real: outcome,
    ours: outcome,
  });
});
