import { describeLogs } from './logs-suite.js';

describeLogs(() => undefined);
