import { printable } from '../events/printable.js';
import type { Divergence, Report } from '../replay/report.js';
import { titleOf, writeDivergence } from './divergence-text.js';
import { isCheck } from './no-reconciler.js';
import { Page } from './page.js';
import { nameOf } from './report-text.js';

/** A suite per report and a case per divergence. Errors fail; warnings pass, with their text as output. */
export function formatJunit(reports: Report[]): string {
  const lines = ['<?xml version="1.0" encoding="UTF-8"?>', '<testsuites name="relist">', ...reports.flatMap(suite)];
  return `${lines.join('\n')}\n</testsuites>\n`;
}

function suite(report: Report): string[] {
  const isInconclusive = report.verdict === 'inconclusive';
  const notes = report.warnings.map(printable).join('\n');
  const outcome = isInconclusive
    ? element('error', { message: 'inconclusive' }, notes)
    : element('system-out', {}, notes);
  const cases = [
    testCase(report, isCheck(report.reconciler) ? 'check' : 'replay', outcome),
    ...report.divergences.map((found) => testCase(report, `${titleOf(found)} ${found.id}`, finding(found, report))),
  ];
  const totals = {
    name: nameOf(report),
    tests: cases.length,
    failures: report.divergences.filter(({ severity }) => severity === 'error').length,
    errors: isInconclusive ? 1 : 0,
    time: (report.timing.totalMs / 1000).toFixed(3),
  };
  return [
    `  <testsuite${attributes(totals)}>`,
    `    <properties><property${attributes({ name: 'seed', value: report.seed })}/></properties>`,
    ...cases,
    '  </testsuite>',
  ];
}

function testCase(report: Report, name: string, body: string): string {
  return `    <testcase${attributes({ classname: nameOf(report), name })}>${body}</testcase>`;
}

function finding(divergence: Divergence, { trials }: Report): string {
  const page = new Page();
  writeDivergence(page, divergence, trials);
  if (divergence.severity === 'warning') return element('system-out', {}, page.toString());
  return element('failure', { type: divergence.kind, message: divergence.summary }, page.toString());
}

function element(name: string, fields: Record<string, string>, text: string): string {
  return `<${name}${attributes(fields)}>${escape(text)}</${name}>`;
}

function attributes(fields: Record<string, string | number>): string {
  return Object.entries(fields)
    .map(([name, value]) => ` ${name}="${escape(printable(String(value)))}"`)
    .join('');
}

/** XML cannot hold lone surrogates or the two non-characters at all, even as references. */
function escape(text: string): string {
  return text.replace(/[&<>"]/g, (mark) => `&#${mark.charCodeAt(0)};`).replace(/[\p{Cs}\ufffe\uffff]/gu, '\ufffd');
}
