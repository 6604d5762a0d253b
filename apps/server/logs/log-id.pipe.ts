import { Injectable, Param, type PipeTransform } from '@nestjs/common';
import { LogRepository } from './store/log.repository.js';

@Injectable()
class LogIdPipe implements PipeTransform<string, Promise<string>> {
  constructor(private readonly logs: LogRepository) {}

  transform(reference: string): Promise<string> {
    return this.logs.idOf(reference);
  }
}

/** The id of the log that a route's `:id` stands for, which may be `name:NAME`. */
export const LogId = (): ParameterDecorator => Param('id', LogIdPipe);
