import { Body, Controller, Delete, Get, HttpCode, Param, Patch, Post, Query } from '@nestjs/common';
import { ApiOperation, ApiResponse, ApiTags } from '@nestjs/swagger';
import { type Page, type PageQuery, pageQuerySchema, pageSchema } from '../http/paging.js';
import { runViewSchema } from '../runs/run-schemas.js';
import { RunViews } from '../runs/run-views.js';
import type { ReplayView, ScheduleView } from '../views.js';
import {
  type SchedulePatch,
  schedulePatchSchema,
  type ScheduleRequest,
  scheduleSchema,
  scheduleViewSchema,
} from './schedule-schemas.js';
import { Scheduler } from './scheduler.js';
import { SchedulesService } from './schedules.service.js';

@ApiTags('schedules')
@Controller('api/v1/schedules')
export class SchedulesController {
  constructor(
    private readonly schedules: SchedulesService,
    private readonly scheduler: Scheduler,
    private readonly runs: RunViews,
  ) {}

  @Post()
  @ApiOperation({ summary: 'Replay or check a log on a schedule' })
  @ApiResponse({ status: 201, standardSchema: scheduleViewSchema })
  create(@Body({ schema: scheduleSchema }) request: ScheduleRequest): Promise<ScheduleView> {
    return this.schedules.create(request);
  }

  @Get()
  @ApiOperation({ summary: 'Schedules, newest first' })
  @ApiResponse({ status: 200, standardSchema: pageSchema(scheduleViewSchema) })
  list(@Query({ schema: pageQuerySchema }) query: PageQuery): Promise<Page<ScheduleView>> {
    return this.schedules.list(query);
  }

  @Get(':id')
  @ApiOperation({ summary: 'One schedule, with its next time and last run' })
  @ApiResponse({ status: 200, standardSchema: scheduleViewSchema })
  get(@Param('id') id: string): Promise<ScheduleView> {
    return this.schedules.get(id);
  }

  @Patch(':id')
  @ApiOperation({ summary: 'Change, pause or resume a schedule' })
  @ApiResponse({ status: 200, standardSchema: scheduleViewSchema })
  patch(@Param('id') id: string, @Body({ schema: schedulePatchSchema }) patch: SchedulePatch): Promise<ScheduleView> {
    return this.schedules.patch(id, patch);
  }

  @Delete(':id')
  @HttpCode(204)
  @ApiOperation({ summary: 'Delete a schedule. Its runs stay.' })
  remove(@Param('id') id: string): Promise<void> {
    return this.schedules.remove(id);
  }

  @Post(':id/run')
  @HttpCode(202)
  @ApiOperation({ summary: 'Run a schedule now' })
  @ApiResponse({ status: 202, standardSchema: runViewSchema })
  async run(@Param('id') id: string): Promise<ReplayView> {
    return this.runs.of('replay', await this.scheduler.runNow(id));
  }
}
