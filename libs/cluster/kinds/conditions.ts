import { qualifiedName } from '#kube';
import type { Struct } from '../types.js';
import type { Validator } from './rules.js';

const REASON = /^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$/;

/** For the built-in kinds whose `status.conditions` the server checks. A Service's, for one, it does not. */
export const validateConditions: Validator = ({ status }, _, problems) => {
  const conditions: Struct[] = status.conditions ?? [];
  conditions.forEach(({ type, status: value, reason, lastTransitionTime, observedGeneration }, index) => {
    const path = `status.conditions[${index}]`;
    if (conditions.findIndex((other) => other['type'] === type) < index) problems.duplicate(`${path}.type`, type);
    problems.name(`${path}.type`, type, qualifiedName);
    problems.oneOf(`${path}.status`, value, ['False', 'True', 'Unknown']);
    problems.notNegative(`${path}.observedGeneration`, observedGeneration);
    if (!lastTransitionTime) problems.required(`${path}.lastTransitionTime`);
    if (!reason) problems.required(`${path}.reason`);
    else if (!REASON.test(reason)) {
      problems.invalid(
        `${path}.reason`,
        reason,
        "a condition reason must start with alphabetic character, optionally followed by a string of alphanumeric characters or '_,:', and must end with an alphanumeric character or '_'",
      );
    }
  });
};
