import type { JsonMap } from '#kube';
import { mapOf, textOf } from './format.js';

const NEXT_PAGE = 'it is one page of a longer answer. Unless the other pages are given too, changes are missing';

/** Why the answer to a query says that it lacks records, if it does. `records` is how many its file has had. */
export function whyPartial(answer: JsonMap, records: number): string | undefined {
  if (Array.isArray(answer.results)) return whyInsightsPartial(answer, records);
  if (Array.isArray(answer.items)) return mapOf(answer.metadata).continue ? NEXT_PAGE : undefined;
  if (Array.isArray(answer.events ?? answer.entries)) {
    return (answer.nextToken ?? answer.NextToken ?? answer.nextPageToken) ? NEXT_PAGE : undefined;
  }
  if (Array.isArray(answer.tables)) return answer.error ? 'its query ended with an error. Narrow it' : undefined;
  if (!Array.isArray(mapOf(answer.hits).hits)) return undefined;
  if (answer.timed_out === true) return 'its search timed out. Narrow it';
  const { total } = mapOf(answer.hits);
  return whyTooFew(records, mapOf(total).value ?? total);
}

function whyInsightsPartial({ status, statistics }: JsonMap, records: number): string | undefined {
  const state = /^(Scheduled|Running|Failed|Cancelled|Timeout|Unknown)$/.exec(textOf(status) ?? '')?.[0];
  if (state) return `its query has the status ${state}. Fetch the results once that is Complete`;
  return whyTooFew(records, mapOf(statistics).recordsMatched);
}

function whyTooFew(records: number, matched: unknown): string | undefined {
  if (typeof matched !== 'number' || matched <= records) return undefined;
  return `it has ${records} of the ${matched} records that its query matched. Export the rest too, in shorter spans`;
}
