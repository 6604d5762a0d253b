import { Controller, Get, Query, Res } from '@nestjs/common';
import { ApiOperation, ApiResponse, ApiTags } from '@nestjs/swagger';
import type { Response } from 'express';
import type { KubernetesEvent } from '#events';
import { type Page, pageSchema } from '../http/paging.js';
import { EventsService } from './events.service.js';
import { LogId } from './log-id.pipe.js';
import * as schemas from './schemas.js';

@ApiTags('logs')
@Controller('api/v1/logs/:id')
export class EventsController {
  constructor(private readonly service: EventsService) {}

  @Get('events')
  @ApiOperation({ summary: 'Events in replay order, each with the fields that it changed' })
  @ApiResponse({
    status: 200,
    standardSchema: pageSchema(schemas.eventSchema).extend({
      warnings: schemas.warningsSchema,
      kubernetesEvents: schemas.kubernetesEventSchema
        .array()
        .describe('With `name`, the latest about that object')
        .optional(),
    }),
  })
  async events(
    @LogId() id: string,
    @Query({ schema: schemas.eventsQuerySchema }) query: schemas.EventsQuery,
    @Res() response: Response,
  ): Promise<void> {
    response.type('json').end(await this.service.events(id, query));
  }

  @Get('state')
  @ApiOperation({ summary: 'The objects that existed at a sequence number or time' })
  @ApiResponse({
    status: 200,
    standardSchema: pageSchema(schemas.objectSchema).extend({ warnings: schemas.warningsSchema }),
  })
  async state(
    @LogId() id: string,
    @Query({ schema: schemas.stateQuerySchema }) query: schemas.StateQuery,
    @Res() response: Response,
  ): Promise<void> {
    response.type('json').end(await this.service.state(id, query));
  }

  @Get('diff')
  @ApiOperation({ summary: 'What changed between two points, and who changed it, as JSON or Markdown' })
  @ApiResponse({ status: 200, standardSchema: schemas.diffSchema })
  async diff(
    @LogId() id: string,
    @Query({ schema: schemas.diffQuerySchema }) query: schemas.DiffQuery,
    @Res() response: Response,
  ): Promise<void> {
    const answer = await this.service.diff(id, query);
    response.type(query.format === 'markdown' ? 'text/markdown; charset=utf-8' : 'json').end(answer);
  }

  @Get('kubernetes-events')
  @ApiOperation({ summary: 'The Kubernetes Events that came with the log, newest first' })
  @ApiResponse({ status: 200, standardSchema: pageSchema(schemas.kubernetesEventSchema) })
  kubernetesEvents(
    @LogId() id: string,
    @Query({ schema: schemas.kubernetesEventsQuerySchema }) query: schemas.KubernetesEventsQuery,
  ): Promise<Page<KubernetesEvent>> {
    return this.service.kubernetesEvents(id, query);
  }

  @Get('timeline')
  @ApiOperation({ summary: 'A lane for each object, with its events counted in buckets' })
  @ApiResponse({ status: 200, standardSchema: schemas.timelineSchema })
  async timeline(
    @LogId() id: string,
    @Query({ schema: schemas.timelineQuerySchema }) query: schemas.TimelineQuery,
    @Res() response: Response,
  ): Promise<void> {
    response.type('json').end(await this.service.timeline(id, query));
  }
}
