import type { INestApplication } from '@nestjs/common';
import { DocumentBuilder, type OpenAPIObject, SwaggerModule } from '@nestjs/swagger';
import { z } from 'zod';
import { problemSchema } from './problem.js';

function describe(app: INestApplication): OpenAPIObject {
  const schema = z.toJSONSchema(problemSchema, { target: 'openapi-3.0' }) as object;
  const outline = new DocumentBuilder()
    .setTitle('Relist')
    .setDescription("Stores a cluster's events, replays them through reconcilers, and reports divergences.")
    .setVersion('1')
    .addBearerAuth({ type: 'http', scheme: 'bearer', bearerFormat: 'RELIST_TOKEN' })
    .addSecurityRequirements('bearer')
    .build();
  const document = SwaggerModule.createDocument(app, outline);
  const content = { 'application/problem+json': { schema: { $ref: '#/components/schemas/Problem' } } };
  ((document.components ??= {}).schemas ??= {}).Problem = schema;
  for (const path of Object.values(document.paths))
    for (const operation of [path.get, path.post, path.patch, path.put, path.delete])
      if (operation) operation.responses.default = { description: 'A problem', content };
  return document;
}

export function serveOpenApi(app: INestApplication): void {
  SwaggerModule.setup('docs', app, () => describe(app), {
    jsonDocumentUrl: 'openapi.json',
    raw: ['json'],
    customSiteTitle: 'Relist API',
    // Swagger UI would otherwise load a badge from validator.swagger.io.
    swaggerOptions: { validatorUrl: null },
  });
}
