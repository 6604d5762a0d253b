// Build first, in this folder: go build -o bin/operator .
const operator = (version, ...flags) => ({
  name: 'go-operator',
  version,
  command: ['./bin/operator', '--metrics-bind-address=127.0.0.1:{port:metrics}', ...flags],
  metricsUrl: 'http://127.0.0.1:{port:metrics}/metrics',
  actor: ['system:serviceaccount:tailscale:operator', 'operator'],
});

export default [operator('early-return', '--early-return'), operator('fixed')];
