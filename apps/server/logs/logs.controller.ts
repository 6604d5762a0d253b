import { applyDecorators, Controller, Delete, Get, HttpCode, Param, Post, Query, Req } from '@nestjs/common';
import { ApiBody, ApiConsumes, ApiHeader, ApiOperation, ApiResponse, ApiTags } from '@nestjs/swagger';
import type { Request } from 'express';
import { z } from 'zod';
import { type Page, pageSchema } from '../http/paging.js';
import { LogId } from './log-id.pipe.js';
import { LogsService } from './logs.service.js';
import {
  type AppendQuery,
  appendQuerySchema,
  listQuerySchema,
  logSchema,
  type LogsQuery,
  uploadQuerySchema,
} from './schemas.js';
import { UploadsService } from './uploads.service.js';
import type { LogView } from './views.js';
import { LogWriter, type NewLog } from './writing/log-writer.js';

const TakesFile = (): MethodDecorator =>
  applyDecorators(
    ApiConsumes('application/octet-stream'),
    ApiBody({
      description: 'A log in any supported format, under any content type; or a multipart form of several.',
      required: false,
      schema: { type: 'string', format: 'binary' },
    }),
  );

@ApiTags('logs')
@Controller('api/v1/logs')
export class LogsController {
  constructor(
    private readonly logs: LogsService,
    private readonly uploads: UploadsService,
    private readonly writer: LogWriter,
  ) {}

  @Post()
  @ApiOperation({ summary: 'Upload a log, or start an empty live one' })
  @TakesFile()
  @ApiHeader({
    name: 'Idempotency-Key',
    required: false,
    description: 'One that was seen before answers with the first log',
  })
  @ApiResponse({ status: 201, standardSchema: logSchema })
  create(@Req() request: Request, @Query({ schema: uploadQuerySchema }) query: NewLog): Promise<LogView> {
    return this.uploads.create(request, query);
  }

  @Post(':id/events')
  @HttpCode(200)
  @ApiOperation({ summary: "Append to a log; also kube-apiserver's audit webhook" })
  @TakesFile()
  @ApiResponse({ status: 200, standardSchema: z.object({ stored: z.int().describe('Records that were new') }) })
  append(
    @Req() request: Request,
    @Param('id') id: string,
    @Query({ schema: appendQuerySchema }) query: AppendQuery,
  ): Promise<{ stored: number }> {
    return this.uploads.append(request, id, query);
  }

  @Get()
  @ApiOperation({ summary: 'List logs, newest first' })
  @ApiResponse({ status: 200, standardSchema: pageSchema(logSchema) })
  list(@Query({ schema: listQuerySchema }) query: LogsQuery): Promise<Page<LogView>> {
    return this.logs.list(query);
  }

  @Get(':id')
  @ApiOperation({ summary: 'What a log holds, and its findings' })
  @ApiResponse({ status: 200, standardSchema: logSchema })
  get(@LogId() id: string): Promise<LogView> {
    return this.logs.show(id);
  }

  @Delete(':id')
  @HttpCode(204)
  @ApiOperation({ summary: 'Delete a log' })
  remove(@LogId() id: string): Promise<void> {
    return this.writer.remove(id);
  }
}
