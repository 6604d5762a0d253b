import { Option } from 'commander';

/** For every command that reads a log. */
export function sourceClusterOption(): Option {
  return new Option('--source-cluster <name>', 'which cluster to read, where an export holds several');
}
