import { test } from '@jest/globals';
import { survivesKills } from './crashes.js';

test('kill -9 loses nothing that was acknowledged, and leaves no half log', () => survivesKills(2));
