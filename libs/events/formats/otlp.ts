import { isMap } from '#kube';
import { listOf, mapOf, textOf, type Format } from './format.js';

/** An OTLP log record whose body a collector has parsed. One with the event as text is found like any other. */
export const readOtlpBody: Format = ({ body }, sink) => {
  if (!isMap(body) || !isMap(body.kvlistValue)) return false;
  sink.checkDepth(body);
  sink.item(plain(body));
  return true;
};

function plain(value: unknown): unknown {
  const { kvlistValue, arrayValue, intValue, stringValue, boolValue, doubleValue } = mapOf(value);
  if (arrayValue) return listOf(mapOf(arrayValue).values).map(plain);
  if (!kvlistValue)
    return intValue === undefined ? (stringValue ?? boolValue ?? doubleValue ?? null) : Number(intValue);
  const pairs = listOf(mapOf(kvlistValue).values).map(mapOf);
  return Object.fromEntries(pairs.map((pair) => [textOf(pair.key) ?? '', plain(pair.value)]));
}
