export const ABILITIES = ['deterministic', 'virtual-clock', 'fork', 'sees-reconciles', 'sees-reads'] as const;
export type Ability = (typeof ABILITIES)[number];
