import { Controller, Get } from '@nestjs/common';
import { ApiOperation, ApiTags } from '@nestjs/swagger';
import { Database } from '../database/database.js';
import { Problem } from '../http/problem.js';

@ApiTags('health')
@Controller()
export class HealthController {
  constructor(private readonly database: Database) {}

  @Get('healthz')
  @ApiOperation({ summary: 'The process is alive', security: [] })
  alive(): { status: string } {
    return { status: 'ok' };
  }

  @Get('readyz')
  @ApiOperation({ summary: 'The database answers', security: [] })
  async ready(): Promise<{ status: string }> {
    if (!(await this.database.answers())) throw new Problem(503, 'The database does not answer.');
    return { status: 'ok' };
  }
}
