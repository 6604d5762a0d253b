/** Every entity. Their tables come from `migrations/`, never from these classes. */
export const entities = [];
