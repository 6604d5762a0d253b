import { Controller, Get, Query } from '@nestjs/common';
import { ApiOperation, ApiTags } from '@nestjs/swagger';
import { pageOfArray } from '../http/array-page.js';
import { type Page, type PageQuery, pageQuerySchema } from '../http/paging.js';
import { ReconcilersService } from './reconcilers.service.js';
import type { ReconcilerView } from './views.js';

@ApiTags('reconcilers')
@Controller('api/v1/reconcilers')
export class ReconcilersController {
  constructor(private readonly reconcilers: ReconcilersService) {}

  @Get()
  @ApiOperation({ summary: 'The built-in reconcilers and those in the configured folder, with their versions' })
  async list(@Query({ schema: pageQuerySchema }) query: PageQuery): Promise<Page<ReconcilerView>> {
    return pageOfArray(await this.reconcilers.list(), query);
  }
}
