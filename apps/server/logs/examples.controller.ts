import { Controller, Get, Post, Query } from '@nestjs/common';
import { ApiOperation, ApiResponse, ApiTags } from '@nestjs/swagger';
import { z } from 'zod';
import { type Page, pageSchema } from '../http/paging.js';
import type { LogView } from './views.js';
import { logSchema } from './schemas.js';
import { UploadsService } from './uploads.service.js';

const exampleSchema = z.object({ name: z.string().default('ingress-foreign-class') });
type Example = z.infer<typeof exampleSchema>;

@ApiTags('logs')
@Controller('api/v1')
export class ExamplesController {
  constructor(private readonly uploads: UploadsService) {}

  @Get('examples')
  @ApiOperation({ summary: 'List the example logs' })
  @ApiResponse({ status: 200, standardSchema: pageSchema(exampleSchema) })
  async list(): Promise<Page<Example>> {
    return { items: (await this.uploads.examples()).map((name) => ({ name })), next: null };
  }

  @Post('logs/example')
  @ApiOperation({ summary: 'Store one of the example logs' })
  @ApiResponse({ status: 201, standardSchema: logSchema })
  create(@Query({ schema: exampleSchema }) { name }: Example): Promise<LogView> {
    return this.uploads.createExample(name);
  }
}
