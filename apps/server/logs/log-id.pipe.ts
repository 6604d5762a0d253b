import { Injectable, Param, type PipeTransform } from '@nestjs/common';
import { LogRows } from './store/log-rows.js';

@Injectable()
class LogIdPipe implements PipeTransform<string, Promise<string>> {
  constructor(private readonly rows: LogRows) {}

  transform(reference: string): Promise<string> {
    return this.rows.idOf(reference);
  }
}

/** The id of the log that a route's `:id` stands for, which may be `name:NAME`. */
export const LogId = (): ParameterDecorator => Param('id', LogIdPipe);
