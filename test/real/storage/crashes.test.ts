import { test } from '@jest/globals';
import { survivesKills } from '../../server/crashes.js';

test('kill -9, fifty times over, loses nothing that was acknowledged', () => survivesKills(50), 1_800_000);
