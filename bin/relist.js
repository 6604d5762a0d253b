#!/usr/bin/env node
import '../dist/command/apps-cli-main.js';
