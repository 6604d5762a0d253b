// Types only, so that the pages can import it.
import type { ReconcilerListing } from '#replay';

export type ReconcilerView = Omit<ReconcilerListing, 'path'>;
