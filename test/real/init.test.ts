import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { kubeBinary } from '#real-cluster';
import { relist, scratchFolder } from '../support/cli.js';

const PROJECT = {
  'config/crd/bases/shops.yaml':
    '{ apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: { name: shops.example.com } }',
  'config/crd/kustomization.yaml': 'resources: [bases/shops.yaml]',
  'config/manager/kustomization.yaml': 'resources: [manager.yaml]',
  'config/manager/manager.yaml': `
apiVersion: v1
kind: ServiceAccount
metadata: { name: controller-manager }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: controller-manager }
spec:
  template:
    spec:
      serviceAccountName: controller-manager
      containers: [{ name: manager, image: 'controller:latest', command: [/manager], args: [--leader-elect] }]`,
  'config/default/kustomization.yaml': `
namespace: shop-system
namePrefix: shop-
resources: [../crd, ../manager]
patches:
  - target: { kind: Deployment }
    patch: '[{ "op": "add", "path": "/spec/template/spec/containers/0/args/0", "value": "--metrics-bind-address=:8443" }]'`,
};

test("a kubebuilder project's patches, prefix and namespace reach the module", async () => {
  const cwd = scratchFolder();
  for (const [name, text] of Object.entries(PROJECT)) {
    mkdirSync(dirname(join(cwd, name)), { recursive: true });
    writeFileSync(join(cwd, name), text);
  }
  const PATH = `${dirname(kubeBinary('kubectl'))}${delimiter}${process.env.PATH}`;
  expect(await relist(['init'], { cwd, env: { PATH } })).toMatchObject({ code: 0 });

  expect((await import(join(cwd, 'operator.mjs'))).default).toMatchObject({
    name: 'shop',
    args: ['--metrics-bind-address=:8443', '--leader-elect'],
    namespace: 'shop-system',
    actor: ['system:serviceaccount:shop-system:shop-controller-manager'],
    manifests: ['config/crd/bases', 'operator-files/install.yaml'],
  });
  expect(readFileSync(join(cwd, 'operator-files/install.yaml'), 'utf8')).not.toContain('CustomResourceDefinition');
});
