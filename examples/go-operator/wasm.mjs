// Build first, in this folder: relist build . --out operator.wasm
const operator = (version, ...args) => ({
  name: 'go-operator',
  version,
  wasm: './operator.wasm',
  args,
  actor: ['system:serviceaccount:tailscale:operator', 'operator'],
});

export default [operator('early-return', '--early-return'), operator('fixed')];
