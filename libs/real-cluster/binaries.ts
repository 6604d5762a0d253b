import { InputError } from '#limits';
import { findExecutable } from '#processes';

/** The path of `etcd`, `kube-apiserver`, `kube-controller-manager` or `kubectl`. */
export function kubeBinary(name: string): string {
  const path = findExecutable(name, [process.env.KUBEBUILDER_ASSETS]);
  if (path) return path;
  throw new InputError(
    `A real cluster needs ${name}, which is neither in KUBEBUILDER_ASSETS nor on PATH. ` +
      'Set KUBEBUILDER_ASSETS to a folder that holds it; `setup-envtest use -p path` prints one with etcd and kube-apiserver.',
  );
}

export function hasKubeBinary(name: string): boolean {
  return findExecutable(name, [process.env.KUBEBUILDER_ASSETS]) !== undefined;
}
