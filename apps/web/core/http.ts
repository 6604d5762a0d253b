import { problemOf, RequestError } from './problems.js';

export const API = '/api/v1';
const UNREACHABLE = 'The server did not answer. Check that Relist is still running.';

// A relative URL would inherit a user name and password typed into the address bar, which fetch refuses.
const urlOf = (route: string): string => location.origin + API + route;

export async function requestText(route: string, init: RequestInit = {}): Promise<string> {
  let response: Response, text: string;
  try {
    response = await fetch(urlOf(route), init);
    text = await response.text();
  } catch {
    throw new RequestError(UNREACHABLE, 0);
  }
  if (!response.ok) throw problemOf(response.status, text);
  return text;
}

export async function get<T>(route: string, signal?: AbortSignal): Promise<T> {
  return JSON.parse(await requestText(route, { signal })) as T;
}

export async function send<T>(method: 'POST' | 'PATCH' | 'DELETE', route: string, body?: unknown): Promise<T> {
  const content =
    body === undefined ? {} : { body: JSON.stringify(body), headers: { 'content-type': 'application/json' } };
  const text = await requestText(route, { method, ...content });
  return (text ? JSON.parse(text) : undefined) as T;
}

/** Uses XMLHttpRequest, since fetch does not tell how much it has sent. */
export function upload<T>(
  route: string,
  body: FormData,
  onProgress: (sentBytes: number, totalBytes: number) => void,
  signal: AbortSignal,
): Promise<T> {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.upload.onprogress = ({ loaded, total }) => onProgress(loaded, total);
    request.onerror = () => reject(new RequestError(UNREACHABLE, 0));
    request.onabort = () => reject(new RequestError('The upload was cancelled.', 0));
    request.onload = () => {
      if (request.status === 201) resolve(JSON.parse(request.responseText) as T);
      else reject(problemOf(request.status, request.responseText));
    };
    signal.addEventListener('abort', () => request.abort());
    request.open('POST', urlOf(route));
    request.send(body);
  });
}
