import { Module } from '@nestjs/common';
import { ReconcilersController } from './reconcilers.controller.js';
import { ReconcilersService } from './reconcilers.service.js';

@Module({ controllers: [ReconcilersController], providers: [ReconcilersService], exports: [ReconcilersService] })
export class ReconcilersModule {}
