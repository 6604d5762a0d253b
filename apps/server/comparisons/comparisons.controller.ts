import { Body, Controller, Delete, Get, Header, HttpCode, Param, Post, Query } from '@nestjs/common';
import { ApiOperation, ApiResponse, ApiTags } from '@nestjs/swagger';
import { z } from 'zod';
import type { Comparison } from '#replay';
import { comparisonMarkdown, formatJunit } from '#reporting';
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
import { RunViews } from '../runs/run-views.js';
import { RunsService } from '../runs/runs.service.js';
import type { ComparisonView } from '../views.js';

const MAX_VERSIONS = 20;

const requestSchema = z.strictObject({
  logId: z.string().min(1),
  reconcilers: z.array(referenceSchema).min(2).max(MAX_VERSIONS).describe('Oldest first'),
  upgrade: z.boolean().optional(),
  ...runOptionFields,
});
type ComparisonRequest = z.infer<typeof requestSchema>;

@ApiTags('comparisons')
@Controller('api/v1/comparisons')
export class ComparisonsController {
  constructor(
    private readonly runs: RunsService,
    private readonly views: RunViews,
  ) {}

  @Post()
  @HttpCode(202)
  @ApiOperation({ summary: 'Queue a comparison of several versions on the same events and seeds' })
  @ApiResponse({ status: 202, standardSchema: runViewSchema })
  async create(
    @Body({ schema: requestSchema }) { logId, reconcilers, ...options }: ComparisonRequest,
  ): Promise<ComparisonView> {
    return this.views.of('comparison', await this.runs.submit('comparison', logId, reconcilers, options));
  }

  @Get()
  @ApiOperation({ summary: 'Comparisons, newest first, without their reports' })
  @ApiResponse({ status: 200, standardSchema: pageSchema(runViewSchema) })
  list(@Query({ schema: runFilterSchema }) filter: RunFilter): Promise<Page<ComparisonView>> {
    return this.views.page('comparison', filter);
  }

  @Get(':id')
  @ApiOperation({ summary: 'One comparison, with its progress or report' })
  @ApiResponse({ status: 200, standardSchema: runViewSchema })
  async get(@Param('id') id: string, @Query({ schema: waitQuerySchema }) { wait }: WaitQuery): Promise<ComparisonView> {
    return this.views.of('comparison', await this.runs.get('comparison', id, wait));
  }

  @Get(':id/junit')
  @Header('Content-Type', 'application/xml; charset=utf-8')
  @ApiOperation({ summary: 'Its report as JUnit XML' })
  async junit(@Param('id') id: string): Promise<string> {
    const report = await this.runs.report<Comparison>('comparison', id);
    return formatJunit(report.versions);
  }

  @Get(':id/summary')
  @Header('Content-Type', 'text/markdown; charset=utf-8')
  @ApiOperation({ summary: 'Its report as Markdown' })
  async summary(@Param('id') id: string): Promise<string> {
    return comparisonMarkdown(await this.runs.report<Comparison>('comparison', id));
  }

  @Post(':id/rerun')
  @HttpCode(202)
  @ApiOperation({ summary: 'Queue it again with the same options, on the log as it is now' })
  @ApiResponse({ status: 202, standardSchema: runViewSchema })
  async rerun(@Param('id') id: string): Promise<ComparisonView> {
    return this.views.of('comparison', await this.runs.rerun('comparison', id));
  }

  @Post(':id/cancel')
  @HttpCode(200)
  @ApiOperation({ summary: 'Stop a comparison that has not finished' })
  @ApiResponse({ status: 200, standardSchema: runViewSchema })
  async cancel(@Param('id') id: string): Promise<ComparisonView> {
    return this.views.of('comparison', await this.runs.cancel('comparison', id));
  }

  @Delete(':id')
  @HttpCode(204)
  @ApiOperation({ summary: 'Delete a comparison. Its divergences stay.' })
  remove(@Param('id') id: string): Promise<void> {
    return this.runs.remove('comparison', id);
  }
}
