import { Body, Controller, Get, Header, Param, Patch, Query, StreamableFile } from '@nestjs/common';
import { ApiOperation, ApiResponse, ApiTags } from '@nestjs/swagger';
import { type Page, pageSchema } from '../http/paging.js';
import type { DivergenceDetail, DivergenceView } from '../views.js';
import {
  type DivergenceFilter,
  divergenceFilterSchema,
  type DivergencePatch,
  divergencePatchSchema,
  divergenceViewSchema,
  type SightingQuery,
  sightingQuerySchema,
} from './divergence-schemas.js';
import { DivergencesService } from './divergences.service.js';
import { incidentSummary } from './incident-summary.js';

@ApiTags('divergences')
@Controller('api/v1')
export class DivergencesController {
  constructor(private readonly divergences: DivergencesService) {}

  @Get('divergences')
  @ApiOperation({ summary: 'Every divergence ever seen, newest first, without reproductions' })
  @ApiResponse({ status: 200, standardSchema: pageSchema(divergenceViewSchema) })
  list(@Query({ schema: divergenceFilterSchema }) filter: DivergenceFilter): Promise<Page<DivergenceView>> {
    return this.divergences.list(filter);
  }

  @Get('replays/:id/divergences')
  @ApiOperation({ summary: 'The divergences as one replay saw them' })
  @ApiResponse({ status: 200, standardSchema: pageSchema(divergenceViewSchema) })
  listOfReplay(
    @Param('id') id: string,
    @Query({ schema: divergenceFilterSchema }) filter: DivergenceFilter,
  ): Promise<Page<DivergenceView>> {
    return this.divergences.listOfRun(id, filter);
  }

  @Get('divergences/:id')
  @ApiOperation({ summary: 'One divergence, with its state and latest sighting' })
  @ApiResponse({ status: 200, standardSchema: divergenceViewSchema })
  get(
    @Param('id') id: string,
    @Query({ schema: sightingQuerySchema }) query: SightingQuery,
  ): Promise<DivergenceDetail> {
    return this.divergences.detail(id, query.replayId);
  }

  @Patch('divergences/:id')
  @ApiOperation({ summary: 'Mute a divergence or one of its subjects, or open it again' })
  @ApiResponse({ status: 200, standardSchema: divergenceViewSchema })
  patch(
    @Param('id') id: string,
    @Body({ schema: divergencePatchSchema }) patch: DivergencePatch,
  ): Promise<DivergenceView> {
    return this.divergences.patch(id, patch);
  }

  @Get('divergences/:id/reproduction')
  @ApiOperation({ summary: 'The file that `relist reproduce` runs' })
  async reproduction(
    @Param('id') id: string,
    @Query({ schema: sightingQuerySchema }) query: SightingQuery,
  ): Promise<StreamableFile> {
    const { reproduction } = await this.divergences.get(id, query.replayId);
    const disposition = `attachment; filename="${encodeURIComponent(id)}.json"`;
    const text = `${JSON.stringify(reproduction, null, 2)}\n`;
    return new StreamableFile(Buffer.from(text), { type: 'application/json; charset=utf-8', disposition });
  }

  @Get('divergences/:id/summary')
  @Header('Content-Type', 'text/markdown; charset=utf-8')
  @ApiOperation({ summary: 'A Markdown summary for an incident report' })
  async summary(
    @Param('id') id: string,
    @Query({ schema: sightingQuerySchema }) query: SightingQuery,
  ): Promise<string> {
    return incidentSummary(await this.divergences.detail(id, query.replayId));
  }
}
