function codeOf(error: unknown): string {
  return String((Object(error) as { code?: unknown }).code);
}

/** 53100 is PostgreSQL's `disk_full`. SQLite reports a quota or a file size limit as an I/O error. */
export function isDiskFull(error: unknown): boolean {
  return ['SQLITE_FULL', 'SQLITE_IOERR', 'ENOSPC', 'EDQUOT', 'EFBIG', '53100'].includes(codeOf(error));
}

/** PostgreSQL's class 08 is a broken connection, and 57P a server that is stopping or starting. */
export function isUnreachable(error: unknown): boolean {
  const lost = error instanceof Error && /^Connection terminated/.test(error.message);
  return lost || /^(ECONNREFUSED|ENOTFOUND|08...|57P0.)$/.test(codeOf(error));
}
