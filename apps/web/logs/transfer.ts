// The upload under way. It lives outside any page, so that it is still on show when its own page is left.
import { useEffect, useState } from 'preact/hooks';
import { upload } from '../core/http.js';
import { navigate, path, withQuery } from '../core/router.js';
import type { LogView } from '../core/views.js';

export type Transfer = { name: string } & (
  | { state: 'sending'; sentBytes: number; totalBytes: number; cancel(): void }
  | { state: 'stored'; logId: string }
  | { state: 'failed'; message: string }
);

let current: Transfer | undefined;
const listeners = new Set<(transfer?: Transfer) => void>();

function show(transfer?: Transfer): void {
  current = transfer;
  for (const listener of listeners) listener(transfer);
}

export const dismissTransfer = (): void => show(undefined);

export const isUploadPage = (pathname: string): boolean => /^\/(logs\/?)?$/.test(pathname);

export function useTransfer(): Transfer | undefined {
  const [transfer, setTransfer] = useState(current);
  useEffect(() => {
    listeners.add(setTransfer);
    setTransfer(current);
    return () => void listeners.delete(setTransfer);
  }, []);
  return transfer;
}

function askBeforeClosing(event: Event): void {
  event.preventDefault();
}

export async function startTransfer(files: File[], keepSecrets: boolean): Promise<void> {
  const [first, ...others] = files;
  if (!first || current?.state === 'sending') return;
  const name = others.length === 0 ? first.name : `${first.name} and ${others.length} more`;
  const body = new FormData();
  for (const file of files) body.append('file', file);
  const abort = new AbortController();
  const report = (sentBytes: number, totalBytes: number): void =>
    show({ name, state: 'sending', sentBytes, totalBytes, cancel: () => abort.abort() });
  const sizeBytes = files.reduce((sum, file) => sum + file.size, 0);
  report(0, sizeBytes);
  addEventListener('beforeunload', askBeforeClosing);
  try {
    const log = await upload<LogView>(withQuery('/logs', { name, keepSecrets }), body, report, abort.signal);
    // Whoever has gone on to another page is not pulled away from it.
    if (!isUploadPage(location.pathname)) return show({ name, state: 'stored', logId: log.id });
    dismissTransfer();
    navigate(path`/logs/${log.id}`);
  } catch (error) {
    show({ name, state: 'failed', message: (error as Error).message });
  } finally {
    removeEventListener('beforeunload', askBeforeClosing);
  }
}
