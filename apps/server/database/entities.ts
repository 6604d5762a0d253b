import { Change } from '../divergences/store/change.entity.js';
import { FormerId, StoredDivergence } from '../divergences/store/divergence.entity.js';
import { StoredSighting } from '../divergences/store/sighting.entity.js';
import { DeletedLog } from '../logs/store/deleted-log.entity.js';
import { StoredKubernetesEvent } from '../logs/store/kubernetes-event.entity.js';
import { Log } from '../logs/store/log.entity.js';
import { Segment } from '../logs/store/segment.entity.js';
import { Setting } from '../logs/store/setting.entity.js';
import { Run } from '../runs/run.entity.js';
import { Schedule } from '../schedules/schedule.entity.js';
import { Delivery } from '../webhooks/delivery.entity.js';

/** Every entity. Their tables come from `migrations/`, never from these classes. */
export const entities = [
  Log,
  DeletedLog,
  Segment,
  StoredKubernetesEvent,
  Setting,
  Run,
  StoredDivergence,
  FormerId,
  StoredSighting,
  Change,
  Schedule,
  Delivery,
];
