import { Body, Controller, Delete, Get, Header, HttpCode, Param, Post, Query } from '@nestjs/common';
import { ApiOperation, ApiResponse, ApiTags } from '@nestjs/swagger';
import { z } from 'zod';
import type { Report } from '#replay';
import { formatJunit, reportMarkdown } from '#reporting';
import { type Page, pageSchema } from '../http/paging.js';
import {
  replayFields,
  type RunFilter,
  runFilterSchema,
  runViewSchema,
  type WaitQuery,
  waitQuerySchema,
} from '../runs/run-schemas.js';
import { RunViews } from '../runs/run-views.js';
import { RunsService } from '../runs/runs.service.js';
import type { ReplayView } from '../views.js';

const requestSchema = z.strictObject({ logId: z.string().min(1), ...replayFields });
type ReplayRequest = z.infer<typeof requestSchema>;

@ApiTags('replays')
@Controller('api/v1/replays')
export class ReplaysController {
  constructor(
    private readonly runs: RunsService,
    private readonly views: RunViews,
  ) {}

  @Post()
  @HttpCode(202)
  @ApiOperation({ summary: 'Queue a replay of a log, as it is now. Without a reconciler, a check.' })
  @ApiResponse({ status: 202, standardSchema: runViewSchema })
  async create(@Body({ schema: requestSchema }) { logId, reconciler, ...options }: ReplayRequest): Promise<ReplayView> {
    return this.views.of('replay', await this.runs.submit('replay', logId, reconciler ? [reconciler] : [], options));
  }

  @Get()
  @ApiOperation({ summary: 'Replays, newest first, without their reports' })
  @ApiResponse({ status: 200, standardSchema: pageSchema(runViewSchema) })
  list(@Query({ schema: runFilterSchema }) filter: RunFilter): Promise<Page<ReplayView>> {
    return this.views.page('replay', filter);
  }

  @Get(':id')
  @ApiOperation({ summary: 'One replay, with its progress or report' })
  @ApiResponse({ status: 200, standardSchema: runViewSchema })
  async get(@Param('id') id: string, @Query({ schema: waitQuerySchema }) { wait }: WaitQuery): Promise<ReplayView> {
    return this.views.of('replay', await this.runs.get('replay', id, wait));
  }

  @Get(':id/junit')
  @Header('Content-Type', 'application/xml; charset=utf-8')
  @ApiOperation({ summary: 'Its report as JUnit XML' })
  async junit(@Param('id') id: string): Promise<string> {
    const report = await this.runs.report<Report>('replay', id);
    return formatJunit([report]);
  }

  @Get(':id/summary')
  @Header('Content-Type', 'text/markdown; charset=utf-8')
  @ApiOperation({ summary: 'Its report as Markdown' })
  async summary(@Param('id') id: string): Promise<string> {
    return reportMarkdown(await this.runs.report<Report>('replay', id));
  }

  @Post(':id/rerun')
  @HttpCode(202)
  @ApiOperation({ summary: 'Queue it again with the same options, on the log as it is now' })
  @ApiResponse({ status: 202, standardSchema: runViewSchema })
  async rerun(@Param('id') id: string): Promise<ReplayView> {
    return this.views.of('replay', await this.runs.rerun('replay', id));
  }

  @Post(':id/cancel')
  @HttpCode(200)
  @ApiOperation({ summary: 'Stop a replay that has not finished' })
  @ApiResponse({ status: 200, standardSchema: runViewSchema })
  async cancel(@Param('id') id: string): Promise<ReplayView> {
    return this.views.of('replay', await this.runs.cancel('replay', id));
  }

  @Delete(':id')
  @HttpCode(204)
  @ApiOperation({ summary: 'Delete a replay. Its divergences stay.' })
  remove(@Param('id') id: string): Promise<void> {
    return this.runs.remove('replay', id);
  }
}
