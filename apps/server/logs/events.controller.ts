import { Controller, Get, Query, Res } from '@nestjs/common';
import { ApiOperation, ApiResponse, ApiTags } from '@nestjs/swagger';
import type { Response } from 'express';
import { z } from 'zod';
import type { KubernetesEvent } from '#events';
import { decodeCursor, type Page, pageSchema } from '../http/paging.js';
import { KubernetesEventsService } from './kubernetes-events.service.js';
import { LogId } from './log-id.pipe.js';
import { LogReaders } from './reading/log-readers.js';
import * as schemas from './schemas.js';

const afterIndex = ({ cursor }: { cursor?: string }): number | undefined =>
  cursor ? decodeCursor(cursor, z.int().min(0)) : undefined;
const afterObject = ({ cursor }: { cursor?: string }): string | undefined =>
  cursor ? decodeCursor(cursor, z.string()) : undefined;

@ApiTags('logs')
@Controller('api/v1/logs/:id')
export class EventsController {
  constructor(
    private readonly readers: LogReaders,
    private readonly reported: KubernetesEventsService,
  ) {}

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
    const beside = await this.reported.beside(id, query);
    response.type('json').end(await this.readers.askLatest(id, 'events', query, afterIndex(query), beside));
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
    response.type('json').end(await this.readers.askLatest(id, 'state', query, afterObject(query)));
  }

  @Get('diff')
  @ApiOperation({ summary: 'What changed between two points, and who changed it, as JSON or Markdown' })
  @ApiResponse({ status: 200, standardSchema: schemas.diffSchema })
  async diff(
    @LogId() id: string,
    @Query({ schema: schemas.diffQuerySchema }) query: schemas.DiffQuery,
    @Res() response: Response,
  ): Promise<void> {
    const answer = await this.readers.askLatest(id, 'diff', query, afterObject(query));
    response.type(query.format === 'markdown' ? 'text/markdown; charset=utf-8' : 'json').end(answer);
  }

  @Get('kubernetes-events')
  @ApiOperation({ summary: 'The Kubernetes Events that came with the log, newest first' })
  @ApiResponse({ status: 200, standardSchema: pageSchema(schemas.kubernetesEventSchema) })
  kubernetesEvents(
    @LogId() id: string,
    @Query({ schema: schemas.kubernetesEventsQuerySchema }) query: schemas.KubernetesEventsQuery,
  ): Promise<Page<KubernetesEvent>> {
    return this.reported.page(id, query);
  }

  @Get('timeline')
  @ApiOperation({ summary: 'A lane for each object, with its events counted in buckets' })
  @ApiResponse({ status: 200, standardSchema: schemas.timelineSchema })
  async timeline(
    @LogId() id: string,
    @Query({ schema: schemas.timelineQuerySchema }) query: schemas.TimelineQuery,
    @Res() response: Response,
  ): Promise<void> {
    response.type('json').end(await this.readers.askLatest(id, 'timeline', query, afterIndex(query)));
  }
}
