import { Body, Controller, Delete, Get, HttpCode, Param, Post, Query } from '@nestjs/common';
import { ApiOperation, ApiResponse, ApiTags } from '@nestjs/swagger';
import { type Page, pageSchema } from '../http/paging.js';
import { runViewSchema, type WaitQuery, waitQuerySchema } from '../runs/run-schemas.js';
import { RunViews } from '../runs/run-views.js';
import { RunsService } from '../runs/runs.service.js';
import type { ReplayView, TraceView } from '../views.js';
import { Investigations } from './investigations.js';
import {
  type FixCheckRequest,
  fixCheckRequestSchema,
  type TraceFilter,
  traceFilterSchema,
  type TraceRequest,
  traceRequestSchema,
  traceViewSchema,
  type WholeLogRequest,
  wholeLogRequestSchema,
} from './trace-schemas.js';

@ApiTags('divergences')
@Controller('api/v1')
export class TracesController {
  constructor(
    private readonly investigations: Investigations,
    private readonly runs: RunsService,
    private readonly views: RunViews,
  ) {}

  @Post('divergences/:id/traces')
  @HttpCode(202)
  @ApiOperation({ summary: 'Since when? Run its reproduction through every version' })
  @ApiResponse({ status: 202, standardSchema: traceViewSchema })
  async trace(
    @Param('id') id: string,
    @Body({ schema: traceRequestSchema }) request: TraceRequest,
  ): Promise<TraceView> {
    return this.views.of('trace', await this.investigations.trace(id, request));
  }

  @Post('divergences/:id/fix-checks')
  @HttpCode(202)
  @ApiOperation({
    summary: 'Did the fix work? Run its reproduction through one version, and resolve it if that passes',
  })
  @ApiResponse({ status: 202, standardSchema: traceViewSchema })
  async checkFix(
    @Param('id') id: string,
    @Body({ schema: fixCheckRequestSchema }) request: FixCheckRequest,
  ): Promise<TraceView> {
    return this.views.of('trace', await this.investigations.checkFix(id, request));
  }

  @Post('divergences/:id/replays')
  @HttpCode(202)
  @ApiOperation({ summary: 'Replay its whole log again, with the same options' })
  @ApiResponse({ status: 202, standardSchema: runViewSchema })
  async replayWholeLog(
    @Param('id') id: string,
    @Body({ schema: wholeLogRequestSchema }) request: WholeLogRequest,
  ): Promise<ReplayView> {
    return this.views.of('replay', await this.investigations.replayWholeLog(id, request));
  }

  @Get('traces')
  @ApiOperation({ summary: 'Traces and fix checks, newest first' })
  @ApiResponse({ status: 200, standardSchema: pageSchema(traceViewSchema) })
  list(@Query({ schema: traceFilterSchema }) filter: TraceFilter): Promise<Page<TraceView>> {
    return this.views.page('trace', filter);
  }

  @Get('traces/:id')
  @ApiOperation({ summary: 'One trace, with its progress or its answer' })
  @ApiResponse({ status: 200, standardSchema: traceViewSchema })
  async get(@Param('id') id: string, @Query({ schema: waitQuerySchema }) { wait }: WaitQuery): Promise<TraceView> {
    return this.views.of('trace', await this.runs.get('trace', id, wait));
  }

  @Post('traces/:id/cancel')
  @HttpCode(200)
  @ApiOperation({ summary: 'Stop a trace that has not finished' })
  @ApiResponse({ status: 200, standardSchema: traceViewSchema })
  async cancel(@Param('id') id: string): Promise<TraceView> {
    return this.views.of('trace', await this.runs.cancel('trace', id));
  }

  @Delete('traces/:id')
  @HttpCode(204)
  @ApiOperation({ summary: 'Delete a trace' })
  remove(@Param('id') id: string): Promise<void> {
    return this.runs.remove('trace', id);
  }
}
