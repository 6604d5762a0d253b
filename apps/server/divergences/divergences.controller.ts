import { Body, Controller, Get, Header, Param, Patch, Query, StreamableFile } from '@nestjs/common';
import { ApiOperation, ApiResponse, ApiTags } from '@nestjs/swagger';
import { type Page, type PageQuery, pageQuerySchema, pageSchema } from '../http/paging.js';
import type { ChangeView, DivergenceDetail, DivergenceView, SightingView } from '../views.js';
import {
  changeViewSchema,
  type DivergenceFilter,
  divergenceFilterSchema,
  type DivergencePatch,
  divergencePatchSchema,
  divergenceViewSchema,
  type SightingQuery,
  sightingQuerySchema,
  sightingViewSchema,
} from './divergence-schemas.js';
import { DivergencesService } from './divergences.service.js';
import { incidentSummary } from './incident-summary.js';
import { Muting } from './muting.js';

@ApiTags('divergences')
@Controller('api/v1')
export class DivergencesController {
  constructor(
    private readonly divergences: DivergencesService,
    private readonly muting: Muting,
  ) {}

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
  @ApiOperation({ summary: 'One divergence, with its state and leading sighting' })
  @ApiResponse({ status: 200, standardSchema: divergenceViewSchema })
  get(
    @Param('id') id: string,
    @Query({ schema: sightingQuerySchema }) query: SightingQuery,
  ): Promise<DivergenceDetail> {
    return this.divergences.detail(id, query.replayId);
  }

  @Get('divergences/:id/sightings')
  @ApiOperation({ summary: 'Every run that saw it, newest first' })
  @ApiResponse({ status: 200, standardSchema: pageSchema(sightingViewSchema) })
  sightings(
    @Param('id') id: string,
    @Query({ schema: pageQuerySchema }) query: PageQuery,
  ): Promise<Page<SightingView>> {
    return this.divergences.listSightings(id, query);
  }

  @Get('divergences/:id/history')
  @ApiOperation({ summary: 'Every change of its state, with the reason, newest first' })
  @ApiResponse({ status: 200, standardSchema: pageSchema(changeViewSchema) })
  history(@Param('id') id: string, @Query({ schema: pageQuerySchema }) query: PageQuery): Promise<Page<ChangeView>> {
    return this.divergences.listChanges(id, query);
  }

  @Patch('divergences/:id')
  @ApiOperation({ summary: 'Mute a divergence or one of its subjects or parts, or open it again' })
  @ApiResponse({ status: 200, standardSchema: divergenceViewSchema })
  async patch(
    @Param('id') id: string,
    @Body({ schema: divergencePatchSchema }) patch: DivergencePatch,
  ): Promise<DivergenceView> {
    await this.muting.patch(id, patch);
    return this.divergences.get(id);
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
