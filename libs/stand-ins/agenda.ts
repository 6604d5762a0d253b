import { Tree } from '#cluster';

/** Enough for any time in milliseconds, so that keys sort by time. */
const TIME_DIGITS = 16;

interface Entry<Task> {
  dueMs: number;
  task: Task;
}

const queueKey = (dueMs: number, id: string): string => `${String(dueMs).padStart(TIME_DIGITS, '0')} ${id}`;

/** Tasks by the time that they are due, and then by id. Each is there at most once. It forks in constant time. */
export class Agenda<Task extends { id: string }> {
  constructor(
    private readonly queue = new Tree<Entry<Task>>(),
    private readonly dueTimes = new Tree<number>(),
  ) {}

  get nextDueMs(): number | undefined {
    return this.first()?.dueMs;
  }

  fork(): Agenda<Task> {
    return new Agenda(this.queue.fork(), this.dueTimes.fork());
  }

  /** Of two times for one task, the earlier stands. */
  add(task: Task, atMs: number): void {
    const dueMs = Math.ceil(atMs);
    if (dueMs >= (this.dueTimes.get(task.id) ?? Infinity)) return;
    this.remove(task);
    this.dueTimes.set(task.id, dueMs);
    this.queue.set(queueKey(dueMs, task.id), { dueMs, task });
  }

  remove({ id }: Task): void {
    const dueMs = this.dueTimes.get(id);
    if (dueMs === undefined) return;
    this.dueTimes.delete(id);
    this.queue.delete(queueKey(dueMs, id));
  }

  takeDue(nowMs: number): Task | undefined {
    const entry = this.first();
    if (!entry || entry.dueMs > nowMs) return undefined;
    this.remove(entry.task);
    return entry.task;
  }

  private first(): Entry<Task> | undefined {
    const key = this.queue.keyFrom('');
    return key === undefined ? undefined : this.queue.get(key);
  }
}
