// The child process that holds one log's index, and answers questions about it.
import { connectToParent, type Remote } from '#processes';
import { LogIndex } from './log-index.js';
import type { ReaderSide, ServerSide } from './protocol.js';
import { Questions } from './questions.js';

let current: { logId: string; index: LogIndex } | undefined;

const server: Remote<ServerSide> = connectToParent<ServerSide, ReaderSide>({
  async ask({ snapshot, isLatest, name, args }) {
    if (current?.logId !== snapshot.logId) current = { logId: snapshot.logId, index: new LogIndex(server) };
    const { index } = current;
    const history = await (isLatest ? index.latest(snapshot) : index.history(snapshot));
    const answer: unknown = await Reflect.apply(questions[name], questions, [history, ...args]);
    return { answer, heldRecords: index.size };
  },
});

const questions: Questions = new Questions(server.deliver);
