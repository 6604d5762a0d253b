import type { Defaults, KindRules } from './rules.js';
import { service, serviceDefaults } from './service.js';

export const DEFAULTS: Defaults = { ...serviceDefaults };

export const RULES: Record<string, KindRules> = { Service: service };
