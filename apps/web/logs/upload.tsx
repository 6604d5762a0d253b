import type { VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { formatBytes } from '../core/format.js';
import { upload } from '../core/http.js';
import { navigate, path, withQuery } from '../core/router.js';
import { useAction } from '../core/use-action.js';
import type { LogView } from '../core/views.js';
import { Failure } from '../ui/states.js';

interface Transfer {
  name: string;
  sentBytes: number;
  totalBytes: number;
}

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

function TransferProgress({ transfer, cancel }: { transfer: Transfer; cancel(): void }): VNode {
  const { name, sentBytes, totalBytes } = transfer;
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

export function Upload(): VNode {
  const action = useAction();
  const [transfer, setTransfer] = useState<Transfer>();
  const [keepSecrets, setKeepSecrets] = useState(false);
  const picker = useRef<HTMLInputElement>(null);
  const abort = useRef<AbortController>(undefined);

  const start = (files: File[]): void => {
    if (files.length === 0) return;
    action.run(async () => {
      const name = files.length === 1 ? files[0]!.name : `${files[0]!.name} and ${files.length - 1} more`;
      const body = new FormData();
      for (const file of files) body.append('file', file);
      const report = (sentBytes: number, totalBytes: number): void => setTransfer({ name, sentBytes, totalBytes });
      report(
        0,
        files.reduce((sum, file) => sum + file.size, 0),
      );
      abort.current = new AbortController();
      const log = await upload<LogView>(withQuery('/logs', { name, keepSecrets }), body, report, abort.current.signal);
      // The upload carries on when its page is left, and must not pull the reader away from another.
      if (picker.current?.isConnected) navigate(path`/logs/${log.id}`);
    });
  };
  const over = useDrop(start);

  return (
    <div class="stack">
      <div class={`drop ${over ? 'over' : ''}`}>
        {action.busy && transfer ? (
          <TransferProgress transfer={transfer} cancel={() => abort.current?.abort()} />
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
      <Failure message={action.error} />
    </div>
  );
}
