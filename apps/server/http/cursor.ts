/** Apart from the rest of paging, so that a worker thread can use it without loading the framework. */
export function encodeCursor(position: unknown): string {
  return Buffer.from(JSON.stringify(position)).toString('base64url');
}
