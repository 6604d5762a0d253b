import { Log } from '../logs/store/log.entity.js';
import { Segment } from '../logs/store/segment.entity.js';
import { Setting } from '../logs/store/setting.entity.js';

/** Every entity. Their tables come from `migrations/`, never from these classes. */
export const entities = [Log, Segment, Setting];
