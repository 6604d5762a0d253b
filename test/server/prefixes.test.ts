import { describePrefixes } from './prefixes-suite.js';

describePrefixes(() => undefined);
