// Install first, in this folder: python3 -m venv .venv && .venv/bin/pip install -r requirements.txt
export default {
  name: 'kopf-operator',
  version: 'v1',
  command: ['./.venv/bin/python', '-m', 'kopf', 'run', '--standalone', '--all-namespaces', 'backends.py'],
  actor: 'kopf',
};
