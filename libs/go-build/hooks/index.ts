import { clientGoHooks } from './client-go.js';
import { controllerRuntimeHooks } from './controller-runtime.js';
import type { Hook } from './hook.js';
import { standardLibraryHooks } from './standard-library.js';

export type { Hook } from './hook.js';

export const allHooks: Hook[] = [...standardLibraryHooks, ...clientGoHooks, ...controllerRuntimeHooks];
