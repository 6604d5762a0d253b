import { describeLife } from './life-suite.js';

describeLife(() => ({}));
