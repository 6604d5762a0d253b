import { readdirSync, readFileSync } from 'node:fs';
import { extname } from 'node:path';
import { Controller, Get, Param, Res } from '@nestjs/common';
import { ApiExcludeController } from '@nestjs/swagger';
import type { Response } from 'express';
import { notFound } from '../http/problem.js';

const BUILT_PAGES = new URL('../../web/', import.meta.url);
const SECTIONS = ['logs', 'replays', 'divergences', 'comparisons', 'schedules'];

// With Trusted Types required and no policy allowed, the browser refuses to turn any string into markup.
const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self'",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'self'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
  "trusted-types 'none'",
].join('; ');

/** Every view's URL gets the same page, which routes in the browser. */
@ApiExcludeController()
@Controller()
export class WebController {
  /** Read once, so that no request ever names a path on disk. */
  private readonly files = new Map(
    readdirSync(BUILT_PAGES).map((name) => [name, readFileSync(new URL(name, BUILT_PAGES))]),
  );

  @Get(['/', ...SECTIONS.map((section) => `${section}{/*rest}`)])
  page(@Res() response: Response): void {
    this.asset('index.html', response);
  }

  @Get('assets/:name')
  asset(@Param('name') name: string, @Res() response: Response): void {
    const content = this.files.get(name);
    if (!content) throw notFound('asset', name);
    response
      .set({ 'Content-Security-Policy': POLICY, 'Cache-Control': 'private, no-cache' })
      .type(extname(name))
      .send(content);
  }
}
