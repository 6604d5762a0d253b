import { groupOf, refusal, type ApiError, type KindInfo, type StatusCause, type StatusDetails } from '#kube';

type Resource = Pick<KindInfo, 'apiVersion' | 'plural'>;

function about(apiVersion: string, kind: string, name: string): [subject: string, details: StatusDetails] {
  const group = groupOf(apiVersion);
  return [
    `${kind}${group && `.${group}`} ${JSON.stringify(name)}`,
    { ...(name && { name }), ...(group && { group }), kind },
  ];
}

export function notFound({ apiVersion, plural }: Resource, name: string): ApiError {
  const [subject, details] = about(apiVersion, plural, name);
  return refusal(404, 'NotFound', `${subject} not found`, details);
}

export function alreadyExists({ apiVersion, plural }: Resource, name: string, isTerminating: boolean): ApiError {
  const [subject, details] = about(apiVersion, plural, name);
  return refusal(
    409,
    'AlreadyExists',
    `${isTerminating ? 'object is being deleted: ' : ''}${subject} already exists`,
    details,
  );
}

export function conflict({ apiVersion, plural }: Resource, name: string, why: string): ApiError {
  const [subject, details] = about(apiVersion, plural, name);
  return refusal(409, 'Conflict', `Operation cannot be fulfilled on ${subject}: ${why}`, details);
}

export function outdated(resource: Resource, name: string): ApiError {
  return conflict(
    resource,
    name,
    'the object has been modified; please apply your changes to the latest version and try again',
  );
}

export function forbidden(
  { apiVersion, plural }: Resource,
  name: string,
  why: string,
  causes?: StatusCause[],
): ApiError {
  const [subject, details] = about(apiVersion, plural, name);
  return refusal(403, 'Forbidden', `${subject} is forbidden: ${why}`, { ...details, ...(causes && { causes }) });
}

export function invalid(apiVersion: string, kind: string, name: string, causes: StatusCause[]): ApiError {
  const [subject, details] = about(apiVersion, kind, name);
  const lines = [...new Set(causes.map(({ field, message }) => `${field}: ${message}`))];
  const all = lines.length === 1 ? lines[0] : `[${lines.join(', ')}]`;
  return refusal(422, 'Invalid', `${subject} is invalid: ${all}`, { ...details, causes });
}
