/** Oldest first. Each runs unchanged on SQLite and PostgreSQL. */
export const migrations = [];
