import type { VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { formatBytes } from '../core/format.js';
import { path } from '../core/router.js';
import { Failure } from '../ui/states.js';
import { dismissTransfer, startTransfer, useTransfer, type Transfer } from './transfer.js';

/** Takes files dropped anywhere on the page, since a near miss would make the browser open the file instead. */
function useDrop(onDrop: (files: File[]) => void): boolean {
  const [over, setOver] = useState(false);
  const latest = useRef(onDrop);
  latest.current = onDrop;
  useEffect(() => {
    const abort = new AbortController();
    const listen = (event: DragEvent): void => {
      if (!event.dataTransfer?.types.includes('Files')) return;
      event.preventDefault();
      setOver(event.type === 'dragover');
      if (event.type === 'drop') latest.current([...event.dataTransfer.files]);
    };
    for (const type of ['dragover', 'dragleave', 'drop'] as const)
      addEventListener(type, listen, { signal: abort.signal });
    return () => abort.abort();
  }, []);
  return over;
}

function TransferProgress({ transfer }: { transfer: Transfer & { state: 'sending' } }): VNode {
  const { name, sentBytes, totalBytes, cancel } = transfer;
  const sent = sentBytes > 0 && sentBytes >= totalBytes;
  return (
    <>
      <strong>{name}</strong>
      <progress aria-label="Upload" max={totalBytes} value={sentBytes} />
      <span class="quiet">
        {sent ? 'Sent. The server is reading the events…' : `${formatBytes(sentBytes)} of ${formatBytes(totalBytes)}`}
      </span>
      {!sent && (
        <button type="button" onClick={cancel}>
          Cancel
        </button>
      )}
    </>
  );
}

/** On every page but the upload's own. */
export function TransferBanner(): VNode | null {
  const transfer = useTransfer();
  if (!transfer) return null;
  return (
    <div class={`transfer ${transfer.state === 'failed' ? 'bad' : 'info'}`} role="region" aria-label="Upload">
      {transfer.state === 'sending' ? (
        <TransferProgress transfer={transfer} />
      ) : (
        <>
          {transfer.state === 'stored' ? (
            <span role="status">
              <a href={path`/logs/${transfer.logId}`} onClick={dismissTransfer}>
                {transfer.name}
              </a>{' '}
              is stored.
            </span>
          ) : (
            <span role="alert">
              {transfer.name} was not stored. {transfer.message}
            </span>
          )}
          <button type="button" onClick={dismissTransfer}>
            Dismiss
          </button>
        </>
      )}
    </div>
  );
}

export function Upload(): VNode {
  const transfer = useTransfer();
  const [keepSecrets, setKeepSecrets] = useState(false);
  const picker = useRef<HTMLInputElement>(null);
  const start = (files: File[]): void => void startTransfer(files, keepSecrets);
  const over = useDrop(start);

  return (
    <div class="stack">
      <div class={`drop ${over ? 'over' : ''}`}>
        {transfer?.state === 'sending' ? (
          <TransferProgress transfer={transfer} />
        ) : (
          <>
            <div>
              <strong>Drop a log here</strong>
              <p class="quiet">
                Audit logs, watch streams or snapshots, compressed or not. Files dropped together become one log.
              </p>
            </div>
            <button type="button" onClick={() => picker.current!.click()}>
              Choose files…
            </button>
            <label class="check">
              <input
                type="checkbox"
                checked={keepSecrets}
                onChange={(event) => setKeepSecrets(event.currentTarget.checked)}
              />
              Store the values of Secrets, instead of hashes
            </label>
          </>
        )}
        <input
          ref={picker}
          type="file"
          multiple
          hidden
          onChange={({ currentTarget: input }) => {
            start([...input.files!]);
            input.value = '';
          }}
        />
      </div>
      {transfer?.state === 'failed' && <Failure message={transfer.message} />}
    </div>
  );
}
