import { Injectable } from '@nestjs/common';
import { ServerConfig } from '../config.js';
import { DivergencesService } from '../divergences/divergences.service.js';
import { badField, Problem } from '../http/problem.js';
import { ReconcilersService } from '../reconcilers/reconcilers.service.js';
import { checkOptions } from '../runs/run-options.js';
import type { Run } from '../runs/run.entity.js';
import { newRun, RunsService } from '../runs/runs.service.js';
import type { DivergenceDetail, RunOptions } from '../views.js';
import type { FixCheckRequest, TraceRequest, WholeLogRequest } from './trace-schemas.js';

/** Where version 0.1.0 kept none, the reproduction still has those that the finding needs. */
function optionsOf({ options, reproduction, whatIf }: DivergenceDetail): RunOptions {
  if (options) return { ...options, upgrade: undefined, newRecords: undefined };
  const { seed, invariants, drift } = reproduction ?? {};
  return { seed, invariants, drift, whatIf };
}

/** Queues the runs that answer "since when?" and "did the fix work?", with all that the divergence needed to show. */
@Injectable()
export class Investigations {
  constructor(
    private readonly config: ServerConfig,
    private readonly divergences: DivergencesService,
    private readonly reconcilers: ReconcilersService,
    private readonly runs: RunsService,
  ) {}

  async trace(id: string, { replayId, versions }: TraceRequest): Promise<Run> {
    const divergence = await this.divergences.detail(id, replayId);
    const known = await this.versionsOf(divergence);
    const references = (versions ?? known).map((version, index) =>
      this.reference(divergence, known, version, `versions.${index}`),
    );
    return this.enqueueTrace(divergence, references, false);
  }

  async checkFix(id: string, { replayId, version }: FixCheckRequest): Promise<Run> {
    const divergence = await this.divergences.detail(id, replayId);
    const reference = this.reference(divergence, await this.versionsOf(divergence), version, 'version');
    return this.enqueueTrace(divergence, [reference], true);
  }

  async replayWholeLog(id: string, { replayId, version, cluster }: WholeLogRequest): Promise<Run> {
    const divergence = await this.divergences.detail(id, replayId);
    if (divergence.logDeleted || divergence.logId === null)
      throw new Problem(409, 'Its log has been deleted. A fix check needs only the reproduction.');
    const isCheck = divergence.inLog && version === undefined;
    const references = isCheck
      ? []
      : [this.reference(divergence, await this.versionsOf(divergence), version, 'version')];
    const options = optionsOf(divergence);
    return this.runs.submit('replay', divergence.logId, references, {
      ...options,
      cluster: cluster ?? options.cluster,
    });
  }

  /** From the folder as it is now, since the fix may have been put there a moment ago. */
  private async versionsOf({ inLog, reconciler: { name } }: DivergenceDetail): Promise<string[]> {
    if (inLog) throw new Problem(409, 'A check found this in the log itself, so it has no versions.');
    const listed = (await this.reconcilers.list()).find((each) => each.name === name);
    if (!listed) throw new Problem(409, `This server no longer has ${name}. Put it in the --reconcilers folder.`);
    if (listed.error !== undefined) throw new Problem(409, `${name} cannot be loaded: ${listed.error}`);
    return listed.versions;
  }

  private reference(divergence: DivergenceDetail, known: string[], asked: string | undefined, field: string): string {
    const { name } = divergence.reconciler;
    const version = asked ?? known.at(-1) ?? '';
    if (known.includes(version)) return `${name}@${version}`;
    throw badField(field, `${name} has no version ${JSON.stringify(version)}. Its versions are ${known.join(', ')}.`);
  }

  private enqueueTrace(divergence: DivergenceDetail, references: string[], isFixCheck: boolean): Promise<Run> {
    const { id: divergenceId, replayId, logId, logName } = divergence;
    const options = { ...optionsOf(divergence), cluster: undefined };
    checkOptions(options, false, this.config);
    const question = { divergenceId, replayId, isFixCheck };
    return this.runs.enqueue({
      ...newRun('trace', undefined, references, options),
      logId,
      logName,
      divergenceId,
      question,
    });
  }
}
