export * from '../../../libs/kube/diff.js';
export * from '../../../libs/kube/object.js';
