/** A kubeconfig for one server, as JSON, which is also YAML. */
export function kubeconfigText({ url, token, caPem }: { url: string; token: string; caPem: string }): string {
  const cluster = { server: url, 'certificate-authority-data': Buffer.from(caPem).toString('base64') };
  const config = {
    apiVersion: 'v1',
    kind: 'Config',
    'current-context': 'relist',
    clusters: [{ name: 'relist', cluster }],
    users: [{ name: 'relist', user: { token } }],
    contexts: [{ name: 'relist', context: { cluster: 'relist', user: 'relist' } }],
  };
  return `${JSON.stringify(config, null, 2)}\n`;
}
