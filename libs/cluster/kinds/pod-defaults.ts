import type { Struct } from '../types.js';
import type { Defaults } from './rules.js';

/** No tag means `latest`, unless there is a digest. An image that cannot be parsed has no tag at all. */
const LATEST_IMAGE = /^(?:[\w.-]+(?::\d+)?\/)?[a-z0-9][a-z0-9._/-]*(?::latest(?:@.+)?)?$/;

function containerDefaults(container: Struct): void {
  container['terminationMessagePath'] ??= '/dev/termination-log';
  container['terminationMessagePolicy'] ??= 'File';
  container['imagePullPolicy'] ??= LATEST_IMAGE.test(container['image'] ?? '') ? 'Always' : 'IfNotPresent';
}

function fileMode(source: Struct): void {
  source['defaultMode'] ??= 0o644;
}

/** A Pod's containers get these defaults, and a template's do not. */
function inPod(container: Struct, spec: Struct): Struct {
  const { resources, ports } = container;
  const filled = { ...container };
  if (resources.limits)
    filled['resources'] = { ...resources, requests: { ...resources.limits, ...resources.requests } };
  if (spec['hostNetwork'] && ports)
    filled['ports'] = ports.map((port: Struct) => ({ hostPort: port['containerPort'], ...port }));
  return filled;
}

export const podDefaults: Defaults = {
  'core.v1.Container': containerDefaults,
  'core.v1.EphemeralContainer': containerDefaults,
  'core.v1.SecretVolumeSource': fileMode,
  'core.v1.ConfigMapVolumeSource': fileMode,
  'core.v1.DownwardAPIVolumeSource': fileMode,
  'core.v1.ProjectedVolumeSource': fileMode,
  'core.v1.Pod'(pod) {
    const spec = (pod['spec'] = { enableServiceLinks: true, ...pod['spec'] });
    for (const key of ['containers', 'initContainers'])
      if (spec[key]) spec[key] = spec[key].map((each: Struct) => inPod(each, spec));
  },
  'core.v1.PodSpec'(spec) {
    spec['restartPolicy'] ??= 'Always';
    spec['terminationGracePeriodSeconds'] ??= 30;
    spec['dnsPolicy'] ??= 'ClusterFirst';
    spec['securityContext'] ??= {};
    spec['schedulerName'] ??= 'default-scheduler';
    const account = spec['serviceAccountName'] ?? spec['serviceAccount'];
    if (account) spec['serviceAccountName'] = spec['serviceAccount'] = account;
  },
  'core.v1.PodStatus'(status) {
    const ip = status['podIP'] ?? status['podIPs']?.[0].ip;
    if (ip) status['podIP'] = ip;
    if (ip && status['podIPs']?.[0].ip !== ip) status['podIPs'] = [{ ip }];
  },
  'core.v1.Volume'(volume) {
    if (Object.keys(volume).length === 1) volume['emptyDir'] = {};
  },
  'core.v1.Probe'(probe) {
    probe['timeoutSeconds'] ??= 1;
    probe['periodSeconds'] ??= 10;
    probe['successThreshold'] ??= 1;
    probe['failureThreshold'] ??= 3;
  },
  'core.v1.HTTPGetAction'(action) {
    action['path'] ??= '/';
    action['scheme'] ??= 'HTTP';
  },
  'core.v1.ObjectFieldSelector'(selector) {
    selector['apiVersion'] ??= 'v1';
  },
  'core.v1.HostPathVolumeSource'(source) {
    source['type'] ??= '';
  },
  'core.v1.ServiceAccountTokenProjection'(projection) {
    projection['expirationSeconds'] ??= 3600;
  },
};
