import { Body, Controller, Delete, Get, HttpCode, Param, Post, Query } from '@nestjs/common';
import { ApiOperation, ApiResponse, ApiTags } from '@nestjs/swagger';
import { z } from 'zod';
import { type Page, pageSchema } from '../http/paging.js';
import {
  referenceSchema,
  type RunFilter,
  runFilterSchema,
  runOptionFields,
  runViewSchema,
  type WaitQuery,
  waitQuerySchema,
} from '../runs/run-schemas.js';
import { replayView } from '../runs/run-views.js';
import { RunsService } from '../runs/runs.service.js';
import type { ReplayView } from '../views.js';

const requestSchema = z.strictObject({ logId: z.string().min(1), reconciler: referenceSchema, ...runOptionFields });
type ReplayRequest = z.infer<typeof requestSchema>;

@ApiTags('replays')
@Controller('api/v1/replays')
export class ReplaysController {
  constructor(private readonly runs: RunsService) {}

  @Post()
  @HttpCode(202)
  @ApiOperation({ summary: 'Queue a replay of a log, as it is now' })
  @ApiResponse({ status: 202, standardSchema: runViewSchema })
  async create(@Body({ schema: requestSchema }) { logId, reconciler, ...options }: ReplayRequest): Promise<ReplayView> {
    return replayView(await this.runs.submit('replay', logId, [reconciler], options));
  }

  @Get()
  @ApiOperation({ summary: 'Replays, newest first, without their reports' })
  @ApiResponse({ status: 200, standardSchema: pageSchema(runViewSchema) })
  async list(@Query({ schema: runFilterSchema }) filter: RunFilter): Promise<Page<ReplayView>> {
    const { items, next } = await this.runs.list('replay', filter);
    return { items: items.map(replayView), next };
  }

  @Get(':id')
  @ApiOperation({ summary: 'One replay, with its progress or report' })
  @ApiResponse({ status: 200, standardSchema: runViewSchema })
  async get(@Param('id') id: string, @Query({ schema: waitQuerySchema }) { wait }: WaitQuery): Promise<ReplayView> {
    return replayView(await this.runs.get('replay', id, wait));
  }

  @Post(':id/cancel')
  @HttpCode(200)
  @ApiOperation({ summary: 'Stop a replay that has not finished' })
  @ApiResponse({ status: 200, standardSchema: runViewSchema })
  async cancel(@Param('id') id: string): Promise<ReplayView> {
    return replayView(await this.runs.cancel('replay', id));
  }

  @Delete(':id')
  @HttpCode(204)
  @ApiOperation({ summary: 'Delete a replay. Its divergences stay.' })
  remove(@Param('id') id: string): Promise<void> {
    return this.runs.remove('replay', id);
  }
}
