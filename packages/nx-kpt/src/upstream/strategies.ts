export const STRATEGIES = ['resource-merge', 'fast-forward', 'force-delete-replace'] as const;

export type Strategy = (typeof STRATEGIES)[number];
