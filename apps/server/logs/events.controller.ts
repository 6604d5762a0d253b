import { Controller, Get, Param, Query, Res } from '@nestjs/common';
import { ApiOperation, ApiResponse, ApiTags } from '@nestjs/swagger';
import type { Response } from 'express';
import { pageSchema } from '../http/paging.js';
import { EventsService } from './events.service.js';
import * as schemas from './schemas.js';

@ApiTags('logs')
@Controller('api/v1/logs/:id')
export class EventsController {
  constructor(private readonly service: EventsService) {}

  @Get('events')
  @ApiOperation({ summary: 'Events in replay order, each with the fields that it changed' })
  @ApiResponse({
    status: 200,
    standardSchema: pageSchema(schemas.eventSchema).extend({ warnings: schemas.warningsSchema }),
  })
  async events(
    @Param('id') id: string,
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
    @Param('id') id: string,
    @Query({ schema: schemas.stateQuerySchema }) query: schemas.StateQuery,
    @Res() response: Response,
  ): Promise<void> {
    response.type('json').end(await this.service.state(id, query));
  }

  @Get('timeline')
  @ApiOperation({ summary: 'A lane for each object, with its events counted in buckets' })
  @ApiResponse({ status: 200, standardSchema: schemas.timelineSchema })
  async timeline(
    @Param('id') id: string,
    @Query({ schema: schemas.timelineQuerySchema }) query: schemas.TimelineQuery,
    @Res() response: Response,
  ): Promise<void> {
    response.type('json').end(await this.service.timeline(id, query));
  }
}
