import { dnsLabel, portName, quantityNanos } from '#kube';
import type { Problems } from '../problems.js';
import type { Struct } from '../types.js';
import { PROTOCOLS, validatePort } from './network.js';

const HANDLERS = ['exec', 'httpGet', 'tcpSocket', 'grpc'];

function validatePorts(ports: Struct[], path: string, problems: Problems): void {
  ports.forEach(({ name, containerPort, hostPort, protocol }, index) => {
    const at = `${path}[${index}]`;
    problems.name(`${at}.name`, name, portName);
    if (name && ports.findIndex((other) => other['name'] === name) < index) problems.duplicate(`${at}.name`, name);
    if (containerPort) validatePort(containerPort, `${at}.containerPort`, problems);
    else problems.required(`${at}.containerPort`);
    validatePort(hostPort, `${at}.hostPort`, problems);
    problems.oneOf(`${at}.protocol`, protocol, PROTOCOLS);
  });
}

function validateEnv({ name, value, valueFrom }: Struct, path: string, problems: Problems): void {
  if (!name) problems.required(`${path}.name`);
  else if (/[^ -<>-~]/.test(name)) {
    problems.invalid(
      `${path}.name`,
      name,
      "a valid environment variable name must consist only of printable ASCII characters other than '='",
    );
  }
  if (!valueFrom) return;
  const sources = Object.keys(valueFrom).length;
  if (sources > 0 && value) problems.invalid(`${path}.valueFrom`, '', 'may not be specified when `value` is not empty');
  else if (sources > 1)
    problems.invalid(`${path}.valueFrom`, '', 'may not have more than one field specified at a time');
  for (const source of ['configMapKeyRef', 'secretKeyRef']) {
    if (valueFrom[source]?.key === '') problems.required(`${path}.valueFrom.${source}.key`);
  }
}

function validateMounts(mounts: Struct[], volumes: string[], path: string, problems: Problems): void {
  mounts.forEach(({ name, mountPath, subPath }, index) => {
    const at = `${path}[${index}]`;
    if (!name) problems.required(`${at}.name`);
    if (!volumes.includes(name)) problems.notFound(`${at}.name`, name);
    if (!mountPath) problems.required(`${at}.mountPath`);
    if (mounts.findIndex((other) => other['mountPath'] === mountPath) < index)
      problems.invalid(`${at}.mountPath`, mountPath, 'must be unique');
    if (subPath?.startsWith('/')) problems.invalid(`${path}.subPath`, subPath, 'must be a relative path');
  });
}

function validateProbe(probe: Struct, mustPassOnce: boolean, path: string, problems: Problems): void {
  const [handler, ...extra] = HANDLERS.filter((key) => probe[key]);
  if (!handler) problems.required(path, 'must specify a handler type');
  else if (handler !== 'exec') validatePort(probe[handler].port, `${path}.${handler}.port`, problems);
  else if (!probe['exec'].command) problems.required(`${path}.exec.command`);
  for (const key of extra) problems.forbidden(`${path}.${key}`, 'may not specify more than 1 handler type');
  if (mustPassOnce && probe['successThreshold'] !== 1)
    problems.invalid(`${path}.successThreshold`, probe['successThreshold'], 'must be 1');
}

function validateResources({ requests, limits }: Struct, path: string, problems: Problems): void {
  for (const key in limits && requests) {
    const [request, limit] = [quantityNanos(requests[key]), quantityNanos(limits[key] ?? '')];
    if (request === undefined || limit === undefined || request <= limit) continue;
    problems.invalid(`${path}.requests`, requests[key], `must be less than or equal to ${key} limit of ${limits[key]}`);
  }
}

export function validateContainer(container: Struct, volumes: string[], path: string, problems: Problems): void {
  const { name, image, ports, env, volumeMounts } = container;
  if (name) problems.name(`${path}.name`, name, dnsLabel);
  else problems.required(`${path}.name`);
  if (!image) problems.required(`${path}.image`);
  problems.oneOf(`${path}.imagePullPolicy`, container['imagePullPolicy'], ['Always', 'IfNotPresent', 'Never']);
  if (ports) validatePorts(ports, `${path}.ports`, problems);
  env?.forEach((variable: Struct, index: number) => validateEnv(variable, `${path}.env[${index}]`, problems));
  if (volumeMounts) validateMounts(volumeMounts, volumes, `${path}.volumeMounts`, problems);
  for (const key of ['livenessProbe', 'readinessProbe', 'startupProbe']) {
    if (container[key]) validateProbe(container[key], key !== 'readinessProbe', `${path}.${key}`, problems);
  }
  validateResources(container['resources'], `${path}.resources`, problems);
}
