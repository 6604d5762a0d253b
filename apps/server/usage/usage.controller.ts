import { Controller, Get } from '@nestjs/common';
import { ApiOperation, ApiTags } from '@nestjs/swagger';
import { SightingRepository } from '../divergences/store/sighting.repository.js';
import { LogId } from '../logs/log-id.pipe.js';
import { LogRepository } from '../logs/store/log.repository.js';
import { RunRepository } from '../runs/run.repository.js';
import { followedLog } from '../schedules/followed-log.js';
import { ScheduleRepository } from '../schedules/schedule.repository.js';
import type { LogUsage } from '../views.js';

@ApiTags('logs')
@Controller('api/v1/logs')
export class UsageController {
  constructor(
    private readonly logs: LogRepository,
    private readonly runs: RunRepository,
    private readonly sightings: SightingRepository,
    private readonly schedules: ScheduleRepository,
  ) {}

  @Get(':id/usage')
  @ApiOperation({ summary: 'What deleting a log would leave and stop' })
  async get(@LogId() logId: string): Promise<LogUsage> {
    await this.logs.head(logId);
    return {
      replays: await this.runs.count({ logId, type: 'replay' }),
      comparisons: await this.runs.count({ logId, type: 'comparison' }),
      divergences: await this.sightings.countDivergencesIn(logId),
      unfinishedRuns: await this.runs.countUnfinished({ logId }),
      schedules: await this.followers(logId),
    };
  }

  private async followers(logId: string): Promise<LogUsage['schedules']> {
    const logs = (await this.logs.heads()).map(({ id, name }) => ({ id, name }));
    const others = logs.filter(({ id }) => id !== logId);
    const followers = (await this.schedules.all()).filter(({ replay }) => followedLog(replay, logs)?.id === logId);
    return followers.map(({ id, name, replay }) => ({ id, name, nextLog: followedLog(replay, others) ?? null }));
  }
}
