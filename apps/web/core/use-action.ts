import { useState } from 'preact/hooks';

export interface Action {
  busy: boolean;
  error?: string;
  run(work: () => Promise<unknown>): void;
}

/** One write at a time, with its failure kept for the page to show. */
export function useAction(): Action {
  const [state, setState] = useState<{ busy: boolean; error?: string }>({ busy: false });
  const run = async (work: () => Promise<unknown>): Promise<void> => {
    if (state.busy) return;
    setState({ busy: true });
    try {
      await work();
      setState({ busy: false });
    } catch (error) {
      setState({ busy: false, error: (error as Error).message });
    }
  };
  return { ...state, run: (work) => void run(work) };
}
