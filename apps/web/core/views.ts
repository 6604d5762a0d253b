// What the REST API returns, in the server's own types.
export type { EventView, KubernetesEvent, ObjectChange } from '#events';
export type * from '../../server/logs/views.js';
export type * from '../../server/reconcilers/views.js';
export type * from '../../server/views.js';
