import { Global, Module } from '@nestjs/common';
import { ChangeRepository } from '../divergences/store/change.repository.js';
import { DivergenceRepository } from '../divergences/store/divergence.repository.js';
import { SightingRepository } from '../divergences/store/sighting.repository.js';
import { RunRepository } from '../runs/run.repository.js';
import { ScheduleRepository } from '../schedules/schedule.repository.js';
import { DeliveryRepository } from '../webhooks/delivery.repository.js';

const repositories = [
  RunRepository,
  DivergenceRepository,
  SightingRepository,
  ChangeRepository,
  ScheduleRepository,
  DeliveryRepository,
];

/** A run's result changes all of these nouns in one transaction, so every module may inject them. */
@Global()
@Module({ providers: repositories, exports: repositories })
export class RepositoriesModule {}
