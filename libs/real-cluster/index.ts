export * from './binaries.js';
export * from './real-cluster.js';
export type { ApiResponse, RequestOptions } from './request.js';
